package dev.synod;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import ai.djl.ndarray.NDArray;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.synod.nn.Gate;
import java.util.List;
import org.junit.jupiter.api.Test;

class PackageDirectionTest {
  /** From the top. A package imports only from lower rows. */
  private static final List<List<String>> LAYERS =
      List.of(
          List.of("dev.synod.spark"),
          List.of("dev.synod.cli"),
          List.of("dev.synod.paper", "dev.synod.bench"),
          List.of("dev.synod.report"),
          List.of("dev.synod"),
          List.of("dev.synod.select", "dev.synod.inspect"),
          List.of("dev.synod.infer"),
          List.of("dev.synod.part", "dev.synod.gibbs"),
          List.of("dev.synod.model"),
          List.of("dev.synod.nn", "dev.synod.family", "dev.synod.gp"),
          List.of("dev.synod.data"),
          List.of("dev.synod.tensor"),
          List.of("dev.synod.tensor.cuda"));

  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.synod");

  @Test
  void everyPackageHasALayer() {
    classes()
        .should()
        .resideInAnyPackage(LAYERS.stream().flatMap(List::stream).toArray(String[]::new))
        .check(SOURCE);
  }

  @Test
  void packagesImportDownwardOnly() {
    for (int row = 1; row < LAYERS.size(); row++) {
      for (String name : LAYERS.get(row)) {
        String[] notBelow =
            LAYERS.subList(0, row + 1).stream()
                .flatMap(List::stream)
                .filter(other -> !other.equals(name))
                .toArray(String[]::new);
        noClasses()
            .that()
            .resideInAPackage(name)
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(notBelow)
            .check(SOURCE);
      }
    }
  }

  @Test
  void inferenceKnowsNoGateOrFamily() {
    noClasses()
        .that()
        .resideInAPackage("dev.synod.infer")
        .should()
        .dependOnClassesThat()
        .areAssignableTo(Gate.class)
        .orShould()
        .dependOnClassesThat()
        .resideInAPackage("dev.synod.family")
        .check(SOURCE);
  }

  @Test
  void onlyTheCommandLineNeedsItsLibraries() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.synod.cli", "dev.synod.spark")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("picocli..", "me.tongfei..")
        .check(SOURCE);
  }

  @Test
  void onlyOnePackageNeedsSpark() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.synod.spark")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.spark..", "org.apache.hadoop..", "scala..")
        .check(SOURCE);
  }

  @Test
  void onlySetupOpensAConnection() {
    noClasses()
        .that()
        .doNotHaveSimpleName("ResumableDownload")
        .should()
        .dependOnClassesThat()
        .haveNameMatching("java\\.net\\.(URL|.*Connection|.*Socket|http\\..*)")
        .check(SOURCE);
  }

  /** So that HostReadTest sees every read. */
  @Test
  void onlyHostReadsAnArraysValues() {
    noClasses()
        .that()
        .doNotHaveSimpleName("Host")
        .should()
        .callMethodWhere(
            target(owner(assignableTo(NDArray.class)))
                .and(
                    target(
                        nameMatching(
                            "to\\w*Array|toByteBuffer|get(Float|Double|Long|Int|Boolean|Byte)"))))
        .check(SOURCE);
  }

  @Test
  void theFrontEndsTouchNoTensor() {
    noClasses()
        .that()
        .resideInAnyPackage("dev.synod.cli", "dev.synod.spark")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("ai.djl..")
        .check(SOURCE);
  }
}
