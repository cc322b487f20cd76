import dev.synod.Spec;
import dev.synod.spark.SynodEstimator;
import dev.synod.spark.SynodModel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerBlockUpdated;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * Fits 8 experts to ROWS of {@link EmRows}, which it keeps as Parquet in FOLDER, and writes MODEL.
 * Prints the fit's seconds; its sweeps over every row; and for those after the first, which starts
 * the engine, the mean milliseconds, the tasks, the median bytes sent out, and the least and most
 * that came back.
 */
public class SparkPasses extends SparkListener {
  private static final int ROWS_PER_FILE = 500_000;

  private final List<long[]> passes =
      new ArrayList<>(); // milliseconds, tasks, bytes out, bytes back
  private long[] job = new long[4];
  private boolean isPass;

  public static void main(String[] args) throws TimeoutException {
    System.setProperty("spark.callstack.depth", "40"); // by which a sweep is told from other jobs
    SparkSession spark = SparkSession.builder().config("spark.log.level", "WARN").getOrCreate();
    int rows = Integer.parseInt(args[1]);
    Path data = Path.of(args[0], rows + ".parquet");
    if (!Files.exists(data.resolve("_SUCCESS"))) {
      generate(spark, rows, data);
    }
    SparkPasses heard = new SparkPasses();
    spark.sparkContext().addSparkListener(heard);
    long began = System.nanoTime();
    SynodModel model =
        new SynodEstimator()
            .setLabelCol("y")
            .setSpec(Spec.mixture().experts(8))
            .fit(spark.read().parquet(data.toString()));
    double seconds = (System.nanoTime() - began) / 1e9;
    model.writeFile(spark, args[2]);
    spark.sparkContext().listenerBus().waitUntilEmpty();
    System.out.printf("%.1f %d", seconds, heard.passes.size());
    IntFunction<LongSummaryStatistics> of =
        i -> heard.passes.stream().skip(1).mapToLong(pass -> pass[i]).summaryStatistics();
    System.out.printf(
        " %.0f %d %d %d %d",
        of.apply(0).getAverage(),
        of.apply(1).getMax(),
        heard.passes.stream()
            .mapToLong(pass -> pass[2])
            .sorted()
            .toArray()[heard.passes.size() / 2],
        of.apply(3).getMin(),
        of.apply(3).getMax());
    spark.stop();
  }

  private static void generate(SparkSession spark, int rows, Path data) {
    int files = Math.max(2, rows / ROWS_PER_FILE);
    String columns =
        IntStream.rangeClosed(1, 10)
            .mapToObj(i -> "x" + i + " double, ")
            .collect(Collectors.joining());
    spark
        .createDataFrame(
            JavaSparkContext.fromSparkContext(spark.sparkContext())
                .parallelize(IntStream.range(0, files).boxed().toList(), files)
                .flatMap(file -> {
                  EmRows source = new EmRows(new Random(1));
                  Random random = new Random(new Random(file).nextLong());
                  return Stream.generate(() ->
                          RowFactory.create(Arrays.stream(source.draw(random)).boxed().toArray()))
                      .limit(rows / files)
                      .iterator();
                }),
            StructType.fromDDL(columns + "y double"))
        .write()
        .mode("overwrite")
        .parquet(data.toString());
  }

  @Override
  public void onJobStart(SparkListenerJobStart start) {
    job = new long[] {-start.time(), 0, 0, 0};
    isPass = start.stageInfos().head().details().contains("SweepLoop");
  }

  @Override
  public void onBlockUpdated(SparkListenerBlockUpdated update) {
    // Each executor is sent the task's code, and the weights with it, as a broadcast.
    if (update.blockUpdatedInfo().blockId().name().matches("broadcast_.*_piece.*")
        && !update.blockUpdatedInfo().blockManagerId().isDriver()) {
      job[2] += update.blockUpdatedInfo().memSize();
    }
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd end) {
    TaskMetrics metrics = end.taskMetrics();
    job[1]++;
    job[3] +=
        metrics == null ? 0 : metrics.resultSize() + metrics.shuffleWriteMetrics().bytesWritten();
  }

  @Override
  public void onJobEnd(SparkListenerJobEnd end) {
    job[0] += end.time();
    System.err.println("job of " + job[0] + " ms");
    if (isPass) {
      passes.add(job);
      System.err.println("pass " + passes.size());
    }
  }
}
