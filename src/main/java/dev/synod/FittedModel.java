package dev.synod;

import ai.djl.ndarray.NDManager;
import dev.synod.data.Encoding;
import dev.synod.data.Feature;
import dev.synod.data.InputException;
import dev.synod.data.Source;
import dev.synod.data.Table;
import dev.synod.data.Totals;
import dev.synod.inspect.Course;
import dev.synod.inspect.Inspection;
import dev.synod.model.ArraySource;
import dev.synod.model.Predictor;
import dev.synod.tensor.Scope;
import dev.synod.tensor.Torch;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * A model that is ready to predict. Any number of threads may use it at once. Its weights are in
 * native memory: close it when done.
 */
public final class FittedModel implements AutoCloseable {
  private final Synod synod;
  private final Consumer<String> notices;
  private final Card card;
  private final NDManager manager;
  private final Predictor predictor;
  // Freeing the weights under a running prediction would crash the process.
  private final ReadWriteLock lock;

  /** {@code arrays} supplies the weights, and puts them in the manager that it is given. */
  FittedModel(Synod synod, Card card, Function<NDManager, ArraySource> arrays) {
    this.synod = synod;
    notices = synod.listener()::notice;
    this.card = card;
    lock = new ReentrantReadWriteLock();
    manager = Torch.newManager(synod.resolvedDevice());
    try {
      ArraySource source = arrays.apply(manager);
      ArraySource lasting = (name, shape, type) -> Scope.escape(source.get(name, shape, type));
      predictor =
          card.members().isEmpty()
              ? new Architecture(card.spec(), card.encoding()).predictor(lasting, card.drawn())
              : Member.committee(card.members(), card.encoding(), lasting, manager);
    } catch (RuntimeException e) {
      manager.close();
      throw e;
    }
  }

  private FittedModel(
      FittedModel whole, Predictor predictor, Synod synod, Consumer<String> notices) {
    this.synod = synod;
    this.notices = notices;
    card = whole.card;
    manager = whole.manager;
    lock = whole.lock;
    this.predictor = predictor;
  }

  /**
   * A view that predicts each row without the experts whose gate weight is under {@code least}, and
   * so without any path of a tree that is less likely. A row's first expert always stays. The view
   * shares this model's memory: closing either closes both, and both save the whole model.
   */
  public FittedModel pruned(double least) {
    if (!(least >= 0 && least <= 1)) {
      throw new InputException("--prune must be from 0 to 1, not " + least);
    }
    return new FittedModel(this, predictor.pruned(least), synod, notices);
  }

  /**
   * A view that computes on so many threads, and tells {@code listener} its notices. It shares this
   * model's memory.
   */
  public FittedModel view(int threads, Consumer<String> listener) {
    return new FittedModel(this, predictor, synod.withThreads(threads), listener);
  }

  /**
   * A distribution for each row, in order. Columns are matched by name, and others are ignored. In
   * a series each row is predicted one step ahead, from the targets before it; of whole sequences,
   * each row gets its sequence's prediction.
   *
   * @throws InputException if a column is absent, or a cell cannot be read
   */
  public Predictions predict(Table table) {
    return new Predictions(
        this, new Outlook.OfRows(this, Query.toPredict(spec(), encoding(), read(table), notices)));
  }

  /** Whether its rows are steps in time. */
  public boolean forecasts() {
    return spec().isSeries();
  }

  /**
   * Looks some steps past each sequence's last target. Rows after that one give the other inputs.
   */
  public Forecast forecast(Table table, int steps) {
    return forecast(table, steps, Forecast.USUAL_PATHS, Structure.DEFAULT_SEED);
  }

  /** The same, from so many simulated paths for each sequence. */
  public Forecast forecast(Table table, int steps, int paths, long seed) {
    return Simulation.of(this, readWithoutTotals(table, notices), steps, paths, seed, notices);
  }

  /** Whether the gate is a Markov chain, and so has {@link #states}. */
  public boolean hasStates() {
    return Applies.MARKOV.holds(spec());
  }

  /** The regime of each row, given the targets that the table has. */
  public States states(Table table) {
    return States.of(this, read(table));
  }

  /** The column that names the sequences, if it classifies each as a whole. */
  public Optional<String> wholeSequences() {
    return Optional.ofNullable(spec().isWhole() ? spec().get(Option.SEQUENCE) : null);
  }

  /**
   * The probability that each expert made each row, given its target: {@code [row][expert]}, and
   * NaN for a row with none. Rows share theirs within a group, if the table has the model's group
   * column.
   */
  public double[][] responsibilities(Table table) {
    return Responsibilities.of(this, read(table));
  }

  /**
   * Scores the rows that have a target and their lags, or the sequences that have a class. Where
   * the table has the model's weight column, rows count by it; where it has the column of its
   * latent classes, the NLL is that of whole groups, per row.
   */
  public Evaluation evaluate(Table table) {
    return evaluate(Query.toScore(spec(), encoding(), readWithoutTotals(table, notices), notices));
  }

  /** The same for a file of any length. */
  public Evaluation evaluate(Source source) {
    return new Streaming(this, synod).evaluate(source);
  }

  /**
   * Works through a file of any length. Batches of its rows go to {@code work}, on several threads,
   * with a view of this model whose notices are added up. The answers reach {@code sink} in order,
   * on this thread. A model of sequences or groups takes the whole file as one batch.
   */
  public <T> void forEachBatch(
      Source source, BiFunction<FittedModel, Table, T> work, Consumer<T> sink) {
    new Streaming(this, synod).run(source, work, sink);
  }

  /** Empty if no row of a plain table has a target. */
  public Optional<Evaluation> evaluateAny(Table table) {
    return evaluateBatch(readWithoutTotals(table, notices));
  }

  /** The same for rows that have been read, and hold no totals. */
  Optional<Evaluation> evaluateBatch(Table batch) {
    Table rows =
        spec().isOrdered() ? batch : Query.selectScored(spec(), encoding(), batch, notices);
    return rows.rows() == 0
        ? Optional.empty()
        : Optional.of(evaluate(Query.toScore(spec(), encoding(), rows, notices)));
  }

  /** What a report draws, with the checks that were made on the training rows. */
  public Inspection inspect() {
    return whileOpen(
        () -> Inspection.of(predictor, card.encoding(), card.checks(), card.history(), manager));
  }

  /** What a report draws, on the rows that have a target. It gives no notices. */
  public Inspection inspect(Table table) {
    Query query = Query.toScore(spec(), encoding(), readWithoutTotals(table, _ -> {}), _ -> {});
    List<Course> courses = courses(table);
    return whileOpen(() ->
        Inspection.of(
            predictor,
            encoding(),
            query.table(),
            query.upload(predictor, manager),
            card.history(),
            courses));
  }

  /** What a report draws of a series; nothing unless the model {@link #forecasts}. */
  public List<Course> courses(Table table) {
    return forecasts() ? Courses.of(this, readWithoutTotals(table, _ -> {})) : List.of();
  }

  /** Writes one file, whole or not at all, that {@link Synod#load} opens. */
  public void save(Path file) {
    whileOpen(() -> {
      ModelFile.write(file, card, predictor.arrays());
      return file;
    });
  }

  public Summary summary() {
    return card.summary();
  }

  /** The options that were used, with the defaults filled in and the expert count as chosen. */
  public Spec spec() {
    return card.spec();
  }

  /** How it was fitted. */
  public Method method() {
    return card.spec().get(Option.METHOD);
  }

  /** Whether it knows what it does not know: see {@link Predictions#uncertainty}. */
  public boolean hasPosterior() {
    return (!Applies.POINTS.holds(spec()) || card.drawn().size() > 1) && !spec().isWhole();
  }

  /** The model in a few words, such as "4 linear experts, top-2 gate". */
  public String structure() {
    return card.members().isEmpty()
        ? Structure.describe(spec())
        : card.members().stream()
            .map(member ->
                Math.round(100 * member.weight()) + "% " + Structure.describe(member.spec()))
            .collect(Collectors.joining("; "));
  }

  /** The columns that it predicts: one, unless it was fitted to several. */
  public List<String> targets() {
    return card.encoding().targetColumns();
  }

  /** The column that it predicts, or the first. */
  public String target() {
    return card.encoding().target().column();
  }

  /** The column that weighted its training rows, and weights those that it scores. */
  public Optional<String> findWeightColumn() {
    return Optional.ofNullable(spec().find(Option.WEIGHTS));
  }

  /** The columns that it reads. */
  public List<String> features() {
    return encoding().columns();
  }

  /** What one of its {@link #features} held in training. */
  public Feature.Kind kindOf(String feature) {
    return encoding().features().stream()
        .filter(each -> each.column().equals(feature))
        .findAny()
        .orElseThrow(
            () -> new InputException("the model does not read " + InputException.quote(feature)))
        .kind();
  }

  /** The target's classes, in the order of their probabilities; empty if it is a number. */
  public List<String> classes() {
    return card.encoding().target().classes();
  }

  /** What the fit warned of, such as chains that disagree. */
  public List<String> notices() {
    return card.notices();
  }

  /** Whether the rows of {@code table} that have a target are the ones that this was fitted to. */
  public boolean wasFittedTo(Table table) {
    return card.wasFittedTo(readWithoutTotals(table, _ -> {}));
  }

  /** The SHA-256 of the encoded training rows. */
  public String dataHash() {
    return card.dataHash();
  }

  /** The version of Synod that fitted it. */
  public String libraryVersion() {
    return card.libraryVersion();
  }

  @Override
  public void close() {
    lock.writeLock().lock();
    try {
      manager.close();
    } finally {
      lock.writeLock().unlock();
    }
  }

  /** The table's cells, read as the training file's were. */
  Table read(Table table) {
    return table.readAs(card.notations());
  }

  private Table readWithoutTotals(Table table, Consumer<String> listener) {
    return new Totals(listener).removeFrom(read(table));
  }

  Card getCard() {
    return card;
  }

  Encoding encoding() {
    return card.encoding();
  }

  /** Runs tensor code, whose arrays are then freed. */
  <T> T compute(BiFunction<Predictor, NDManager, T> work) {
    return whileOpen(() -> work.apply(predictor, manager));
  }

  private <T> T whileOpen(Supplier<T> work) {
    lock.readLock().lock();
    try {
      if (!manager.isOpen()) {
        throw new IllegalStateException("the model is closed");
      }
      return synod.compute(work);
    } finally {
      lock.readLock().unlock();
    }
  }

  Evaluation evaluate(Query query) {
    return compute(new Scoring(card, query)::evaluate);
  }
}
