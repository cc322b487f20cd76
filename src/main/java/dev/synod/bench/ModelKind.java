package dev.synod.bench;

import dev.synod.FittedModel;
import dev.synod.Method;
import dev.synod.Spec;
import dev.synod.Synod;
import dev.synod.data.Generated;
import dev.synod.data.Table;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * One of every model, method and gate, small enough to fit in a moment. A new one is added here.
 */
record ModelKind(String name, String target, Spec spec) {
  static final String NUMBER = "y";

  private static final String CLASS = "sign";
  private static final String GIBBS = "moe-gibbs";
  private static final int GIBBS_ROWS = 400;
  private static final String COUNT = "count";
  private static final String LEVEL = "level";
  private static final String CLIP = "clip";
  private static final String TONE = "tone";
  private static final String SOUND = "sound";
  private static final int CLIP_ROWS = 20;
  private static final List<String> INPUTS = List.of("x1", "x2", "x3", "x4");

  static List<ModelKind> all() {
    Spec mixture = Spec.mixture().restarts(2).batch(256).epochs(40);
    Spec em = Spec.mixture().method(Method.EM).restarts(4);
    Spec average = Spec.bayesianAverage().batch(256).epochs(80).with("draws", 32);
    Spec vb = Spec.mixture().method(Method.VB).restarts(2).with("draws", 32);
    Spec drawn = Spec.mixture().experts(3).batch(256).epochs(80).with("draws", 32);
    Spec processes = Spec.mixture().with("expert", "gp").restarts(1).epochs(2);
    Spec series = Spec.mixture().lags(1).features().experts(3);
    Spec clips = Spec.mixture().sequence(CLIP).features(SOUND, "x1").restarts(2);
    return List.of(
        new ModelKind("moe-softmax", NUMBER, mixture.experts(4)),
        new ModelKind("moe-topk", NUMBER, mixture.experts(4).topK(2)),
        new ModelKind("moe-topk-mlp", NUMBER, mixture.experts(4).topK(2).hidden(32)),
        new ModelKind(
            "moe-two-level-mlp",
            NUMBER,
            mixture.restarts(1).experts(64).with("gate", "two-level").hidden(32)),
        new ModelKind("moe-softmax, classes", CLASS, mixture.experts(4)),
        new ModelKind("moe-em", NUMBER, em.experts(3)),
        new ModelKind("moe-em-tree", NUMBER, em.tree(2, 2)),
        new ModelKind("moe-em-localized", NUMBER, em.experts(3).with("gate", "localized")),
        new ModelKind("moe-em, student-t", NUMBER, em.experts(3).with("family", "student-t")),
        new ModelKind("moe-em, counts", COUNT, em.experts(3).with("family", "poisson")),
        new ModelKind("moe-em, classes", CLASS, em.experts(3).with("family", "categorical")),
        new ModelKind("moe-em, two targets", NUMBER + "," + COUNT, em.experts(3)),
        new ModelKind("moe-tree", NUMBER, mixture.tree(2, 2)),
        new ModelKind("moe-vb", NUMBER, vb.experts(2, 3)),
        new ModelKind("moe-vb-tree, classes", CLASS, vb.tree(2, 2)),
        new ModelKind("moe-sparse", NUMBER, em.experts(3).with("prior", "sparse")),
        new ModelKind("moe-sghmc", NUMBER, drawn.method(Method.SGHMC).with("chains", 4)),
        new ModelKind("moe-vi", NUMBER, drawn.method(Method.VI)),
        new ModelKind("moe-gp", NUMBER, processes.experts(4)),
        new ModelKind(
            "moe-gp-vb, inducing",
            NUMBER,
            processes
                .method(Method.VB)
                .experts(2)
                .with("gate", "localized")
                .with("kernel", "matern52")
                .with("inducing", 64)),
        new ModelKind(
            GIBBS,
            NUMBER,
            Spec.mixture().method(Method.GIBBS).epochs(20).with("chains", 2).with("draws", 8)),
        new ModelKind("moe-autoregressive", LEVEL, series.method(Method.EM).restarts(4)),
        new ModelKind("moe-markov", LEVEL, series.with("gate", "markov").restarts(4)),
        new ModelKind(
            "moe-markov-tree, inputs",
            LEVEL,
            series.with("gate", "markov").tree(2, 2).gateFeatures("x1").restarts(2)),
        new ModelKind(
            "moe-mlp-gate", LEVEL, series.with("gate", "mlp").restarts(2).batch(256).epochs(40)),
        new ModelKind(
            "moe-recurrent", LEVEL, series.with("gate", "recurrent").restarts(2).epochs(30)),
        new ModelKind("moe-hmm, sequences", TONE, clips.with("states", 2)),
        new ModelKind("moe-s-gate, sequences", TONE, clips.with("expert", "linear").experts(2)),
        new ModelKind("bma-exact", NUMBER, Spec.bayesianAverage().method(Method.EXACT)),
        new ModelKind("bma-sghmc", NUMBER, average.method(Method.SGHMC).with("chains", 4)),
        new ModelKind("bma-vi", NUMBER, average.method(Method.VI)),
        new ModelKind("bma-sghmc-mlp", NUMBER, average.method(Method.SGHMC).hidden(32)),
        new ModelKind("bma-vi-mlp", NUMBER, average.method(Method.VI).hidden(32)),
        new ModelKind(
            "bma-sghmc, classes",
            CLASS,
            average.method(Method.SGHMC).with("chains", 4).with("family", "categorical")));
  }

  /** Generated rows with a target of each kind. */
  static Table rows(int count, long seed) {
    Table regimes = Generated.regimes(count, seed);
    Table.Builder table = Table.builder(regimes.source());
    regimes.columns().forEach(column -> table.numbers(column, regimes.numbers(column)));
    SplittableRandom random = new SplittableRandom(seed);
    // The successes in 40 trials, whose chance rises with the number.
    double[] counts =
        Arrays.stream(regimes.numbers(NUMBER))
            .map(y -> random.doubles(40).filter(u -> u < Math.exp(y / 3) / 8).count())
            .toArray();
    double[] clips =
        IntStream.range(0, count).mapToDouble(row -> Math.floorDiv(row, CLIP_ROWS)).toArray();
    return table
        .numbers(LEVEL, Generated.switching(count, seed).numbers("y"))
        .numbers(CLIP, clips)
        .numbers(TONE, Arrays.stream(clips).map(clip -> clip % 2).toArray())
        .numbers(
            SOUND, Arrays.stream(clips).map(clip -> clip % 2 + random.nextGaussian()).toArray())
        .numbers(COUNT, counts)
        .numbers(CLASS, Arrays.stream(regimes.numbers(NUMBER)).map(y -> y > 0 ? 1 : 0).toArray())
        .build();
  }

  /** One expert of the same family, with no inputs. */
  Spec blind() {
    Spec blind = Spec.mixture().method(Method.EM).experts(1).features();
    return target.equals(COUNT) ? blind.with("family", "poisson") : blind;
  }

  /** How many of so many rows it is fitted to. */
  int fitted(int rows) {
    return name.equals(GIBBS) ? Math.min(rows, GIBBS_ROWS) : rows;
  }

  FittedModel fit(Synod synod, Table rows) {
    return synod
        .withListener(notice -> {})
        .fit(
            rows.select(IntStream.range(0, fitted(rows.rows())).toArray()),
            target,
            List.of(LEVEL, TONE).contains(target) ? spec : spec.with("features", INPUTS));
  }
}
