package dev.synod.spark;

import dev.synod.Synod;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.resource.ResourceInformation;

/** What Spark has given the task that is running. */
final class Grant {
  private Grant() {}

  /** With the task's cores, and its GPU if it was assigned one. */
  static Synod ofTask() {
    TaskContext task = TaskContext.get();
    return new Synod().withThreads(task.cpus()).withDevice(device(task.resourcesJMap()));
  }

  /** The same for the driver, which has every core unless it was told otherwise. */
  static Synod ofDriver(JavaSparkContext spark) {
    int cores =
        spark.isLocal()
            ? spark.defaultParallelism()
            : spark.getConf().getInt("spark.driver.cores", Integer.MAX_VALUE);
    return new Synod().withThreads(cores).withDevice(device(spark.resources()));
  }

  static String device(Map<String, ResourceInformation> resources) {
    ResourceInformation gpus = resources.get("gpu");
    return gpus == null || gpus.addresses().length == 0 ? "cpu" : "cuda:" + gpus.addresses()[0];
  }
}
