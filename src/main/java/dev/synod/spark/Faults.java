package dev.synod.spark;

import dev.synod.data.InputException;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;

/** Spark wraps what an executor throws. Bad input is to reach the caller as itself. */
final class Faults {
  // The classes of Spark's own errors that are about the files that it was given.
  private static final Pattern OF_FILES =
      Pattern.compile(
          "PATH_NOT_FOUND|PATH_ALREADY_EXISTS|UNABLE_TO_INFER_SCHEMA|MALFORMED_CSV_RECORD|FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER");

  private Faults() {}

  static <T> T unwrapping(Callable<T> work) {
    try {
      return work.call();
    } catch (Exception e) {
      String where = "";
      for (Throwable cause : ExceptionUtils.getThrowableList(e)) {
        if (cause instanceof InputException fault) {
          throw fault;
        }
        if (cause instanceof SparkThrowable spark && spark.getCondition() != null) {
          if (OF_FILES.matcher(spark.getCondition()).matches()) {
            throw new InputException(where + cause.getMessage(), e);
          }
          String path = spark.getMessageParameters().get("path");
          where = path == null ? where : path + ": ";
        }
      }
      return ExceptionUtils.rethrow(e);
    }
  }
}
