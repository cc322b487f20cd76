package dev.synod.spark;

import dev.synod.FittedModel;
import dev.synod.Synod;
import dev.synod.data.Notices;
import dev.synod.data.Table;
import java.io.Serializable;
import java.lang.ref.Reference;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Row;
import org.apache.spark.util.TaskCompletionListener;

/**
 * Takes a partition's rows through a model, in batches.
 *
 * @param told hears the partition's notices, on the executor, once it has ended
 */
record Scorer(Broadcast<ModelBytes> model, Fields fields, Hearer told) implements Serializable {
  interface Hearer extends Consumer<Notices>, Serializable {}

  /** Work on one batch, which comes both as rows and as a table. */
  interface Work<R> extends Serializable {
    Stream<R> apply(FittedModel model, List<Row> rows, Table table);
  }

  <R> Iterator<R> over(Iterator<Row> rows, Work<R> work) {
    TaskContext task = TaskContext.get();
    Synod local = Grant.ofTask();
    ModelBytes bytes = model.value();
    Fields own = fields.of(fields.source() + " (partition " + task.partitionId() + ")");
    Notices all = new Notices();
    task.addTaskCompletionListener(
        (TaskCompletionListener)
            ended -> {
              try {
                told.accept(all);
              } finally {
                Reference.reachabilityFence(bytes); // whose model closes with it
              }
            });
    AtomicInteger next = new AtomicInteger(1);
    return own.batches(rows)
        .flatMap(batch -> {
          Notices notices = new Notices();
          Table table = own.table(batch).numberedFrom(next.getAndAdd(batch.size()));
          Stream<R> answers =
              work.apply(bytes.shared(local).view(local.threads(), notices), batch, table);
          all.add(notices);
          return answers;
        })
        .iterator();
  }
}
