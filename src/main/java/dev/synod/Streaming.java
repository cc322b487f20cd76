package dev.synod;

import dev.synod.data.Notices;
import dev.synod.data.Source;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.data.Totals;
import dev.synod.tensor.Cores;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Takes a file through a model in batches, so that memory does not grow with its rows. */
record Streaming(FittedModel model, Synod synod) {
  private static final int MOST_WORKERS = 8; // that one reader can feed

  private record Answer<T>(T value, Notices notices) {}

  /** See {@link FittedModel#forEachBatch}. */
  <T> void run(Source source, BiFunction<FittedModel, Table, T> work, Consumer<T> sink) {
    run(source, UnaryOperator.identity(), work, sink);
  }

  /** {@code prepare} is given each batch first, in order and on this thread. */
  private <T> void run(
      Source source,
      UnaryOperator<Table> prepare,
      BiFunction<FittedModel, Table, T> work,
      Consumer<T> sink) {
    if (model.spec().isOrdered() || model.spec().hasLatentClasses()) {
      sink.accept(work.apply(model, prepare.apply(source.table())));
      return;
    }
    Iterator<Table> batches = source.batches();
    Table first = batches.next();
    if (!batches.hasNext()) {
      sink.accept(work.apply(model, prepare.apply(first)));
      return;
    }
    Notices all = new Notices();
    Stream<Table> rest =
        Stream.iterate(first, Objects::nonNull, last -> batches.hasNext() ? batches.next() : null);
    Cores.inOrder(
        rest.map(prepare).iterator(),
        Math.min(MOST_WORKERS, synod.threads()),
        batch -> {
          Notices own = new Notices();
          return new Answer<>(work.apply(model.view(1, own), batch), own);
        },
        answer -> {
          all.add(answer.notices);
          sink.accept(answer.value);
        });
    all.tell(synod.listener()::notice);
  }

  Evaluation evaluate(Source source) {
    List<Evaluation> parts = new ArrayList<>();
    Totals totals = new Totals(synod.listener()::notice);
    run(
        source,
        batch -> totals.removeFrom(model.read(batch)),
        FittedModel::evaluateBatch,
        part -> part.ifPresent(parts::add));
    if (parts.isEmpty()) {
      throw Target.none(source.name(), model.targets());
    }
    return Evaluation.pooled(parts);
  }
}
