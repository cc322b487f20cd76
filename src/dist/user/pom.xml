<!-- A user's project, for .ci/installed. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>user</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>dev.synod</groupId>
      <artifactId>synod</artifactId>
      <version>${synod.version}</version>
    </dependency>
  </dependencies>
</project>
