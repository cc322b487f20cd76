package dev.synod.paper;

import dev.synod.Synod;
import dev.synod.infer.Schedule;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which models each experiment fits, to what, and for how long. */
record Protocol(Synod synod, List<Long> seeds, boolean extras, double temperature) {
  static final int BATCH = 64;
  static final double PRIOR_SD = 1;
  static final String DEFAULT_MIXTURE = "moe-default";
  static final String BAYESIAN_MIXTURE = "bayes";
  static final List<Integer> BAYESIAN_EXPERTS = List.of(2, 4, 8, 16, 32);
  static final String BASIS_AVERAGE = "bma-poly";

  // The author's code trains on these, and only watches the rest.
  private static final int GRADIENT_ROWS = 8_000;
  private static final int EPOCH = GRADIENT_ROWS / BATCH;
  private static final List<Integer> EXPERTS = List.of(2, 3, 4);
  private static final int DRAWS = 16;
  private static final int NOISY_PASSES = 16; // for a regression's predictive mean

  private static final int OVERFITTING_DEGREE = 5;
  private static final int OVERFITTING_STEPS = 30 * EPOCH;
  private static final double OVERFITTING_RATE = 0.2; // the paper's first, for regression
  // Each divides the last, so that a stack need not repeat any set to more rows than that.
  private static final List<Integer> OVERFITTING_ROWS = List.of(100, 250, 1_000, 2_500, 10_000);
  private static final List<Integer> OVERFITTING_MEMBERS = List.of(2, 4, 8, 16, 32, 64, 128, 256);

  /** Trials that could all be replicas of one stack. */
  record Group(Learner learner, List<Trial> trials) {}

  List<Group> groups(Experiment experiment) {
    return switch (experiment) {
      case REGRESSION -> regression();
      case CLASSIFICATION -> classification();
      case CAPACITY -> List.of(); // nothing is fitted
      case OVERFITTING -> Stream.concat(overfitting(true), overfitting(false)).toList();
    };
  }

  private List<Group> regression() {
    Grid grid = new Grid(Experiment.REGRESSION, problems(true, 1, 5));
    List<Group> groups = new ArrayList<>();
    groups.add(new Group(new ExactAverage(), grid.trials("blr", 0, Problem.ROWS, degree -> 0)));
    groups.add(
        new Group(
            new LinearMixtures(true, Schedule.exponential(0.2, 0.75, EPOCH), NOISY_PASSES),
            mixtures(grid, degree -> 30 * EPOCH)));
    groups.addAll(extras ? beyondThePaper(grid, Problem.ROWS) : List.of());
    return groups;
  }

  private List<Group> classification() {
    Grid grid = new Grid(Experiment.CLASSIFICATION, problems(false, 1, 8));
    List<Group> groups = new ArrayList<>();
    groups.add(
        new Group(
            new SampledAverage(temperature),
            grid.trials("sghmc", DRAWS, GRADIENT_ROWS, degree -> 100 * EPOCH)));
    groups.add(
        new Group(
            new VariationalAverage(BATCH, temperature),
            grid.trials("vi", DRAWS, GRADIENT_ROWS, degree -> 100 * EPOCH)));
    groups.add(
        new Group(
            new LinearMixtures(true, Schedule.constant(0.001), 1),
            mixtures(grid, degree -> Math.min(25 * degree, 150) * EPOCH)));
    groups.addAll(extras ? beyondThePaper(grid, Problem.ROWS) : List.of());
    return groups;
  }

  /** Every fit takes the same steps, however few its rows, at a rate that lets it settle. */
  private Stream<Group> overfitting(boolean isRegression) {
    Grid grid =
        new Grid(
            Experiment.OVERFITTING, problems(isRegression, OVERFITTING_DEGREE, OVERFITTING_DEGREE));
    List<Group> groups = new ArrayList<>();
    for (boolean sparse : List.of(true, false)) {
      Learner learner = settling(sparse);
      for (int experts : OVERFITTING_MEMBERS) {
        String model = (sparse ? "moe" : "dense") + experts;
        groups.add(
            new Group(
                learner,
                each(
                    OVERFITTING_ROWS,
                    rows -> grid.trials(model, experts, rows, degree -> OVERFITTING_STEPS))));
      }
    }
    for (int rows : OVERFITTING_ROWS) {
      groups.add(
          new Group(
              new VariationalAverage(BATCH, temperature),
              each(
                  OVERFITTING_MEMBERS,
                  draws -> grid.trials("vi", draws, rows, degree -> OVERFITTING_STEPS))));
      groups.add(
          new Group(
              new SampledMixtures(settling(false), temperature),
              each(
                  BAYESIAN_EXPERTS,
                  experts ->
                      grid.trials(
                          BAYESIAN_MIXTURE + experts,
                          experts,
                          rows,
                          degree -> OVERFITTING_STEPS))));
      groups.addAll(beyondThePaper(grid, rows));
    }
    return groups.stream();
  }

  private static LinearMixtures settling(boolean sparse) {
    return new LinearMixtures(sparse, Schedule.cosine(OVERFITTING_RATE, OVERFITTING_STEPS), 0);
  }

  private List<Group> beyondThePaper(Grid grid, int rows) {
    return List.of(
        new Group(new DefaultMixture(synod), grid.trials(DEFAULT_MIXTURE, 0, rows, degree -> 0)),
        new Group(
            new BasisAverage(),
            grid.trials(
                BASIS_AVERAGE, PolynomialBases.MOST_DEGREE, rows, degree -> BasisAverage.STEPS)));
  }

  private static List<Trial> mixtures(Grid grid, IntUnaryOperator steps) {
    return each(EXPERTS, experts -> grid.trials("moe" + experts, experts, GRADIENT_ROWS, steps));
  }

  private static List<Trial> each(List<Integer> values, Function<Integer, List<Trial>> trials) {
    return values.stream().flatMap(value -> trials.apply(value).stream()).toList();
  }

  private List<Problem> problems(boolean isRegression, int leastDegree, int mostDegree) {
    return seeds.stream()
        .flatMap(seed ->
            IntStream.rangeClosed(leastDegree, mostDegree)
                .mapToObj(degree -> new Problem(isRegression, degree, seed)))
        .toList();
  }

  /** An experiment's problems, to each of which every model is fitted. */
  private record Grid(Experiment experiment, List<Problem> problems) {
    List<Trial> trials(String model, int members, int rows, IntUnaryOperator stepsAtDegree) {
      return problems.stream()
          .map(p ->
              new Trial(experiment, p, model, members, rows, stepsAtDegree.applyAsInt(p.degree())))
          .toList();
    }
  }
}
