package dev.synod.bench;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import dev.synod.FittedModel;
import dev.synod.Predictions;
import dev.synod.Synod;
import dev.synod.data.Table;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Scope;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Whole fits and predictions through the public API, on generated rows. */
record WholeModels(int trainingRows, int testRows, List<ModelKind> kinds) {
  private static final int ROUNDS = 3;
  private static final int REFERENCE_STEPS = 500;

  List<Case.Group> groups() {
    Table train = ModelKind.rows(trainingRows, 1);
    Table test = ModelKind.rows(testRows, 2);
    return List.of(
        group(
            "fit",
            kind ->
                new Case(
                    kind.name(),
                    kind.fitted(trainingRows),
                    (synod, manager) -> fitting(kind, synod, train, test))),
        group(
            "predict",
            kind ->
                new Case(
                    kind.name(),
                    testRows,
                    (synod, manager) -> predicting(kind.fit(synod, train), test))));
  }

  private Case.Group group(String name, Function<ModelKind, Case> make) {
    Case reference =
        new Case("plain small operators", 0, (synod, manager) -> smallOperators(manager));
    return new Case.Group(
        name, ROUNDS, Stream.concat(Stream.of(reference), kinds.stream().map(make)).toList());
  }

  /** A small model's time is the engine's overhead, so that is what it is held against. */
  private static Case.Work smallOperators(NDManager manager) {
    NDArray x = manager.ones(new Shape(32, 32));
    return () -> {
      for (int step = 0; step < REFERENCE_STEPS; step++) {
        Scope.run(() ->
            Autodiff.gradient(
                List.of(x), at -> at.get(0).matMul(x).tanh().add(x).softmax(0).mul(x)));
      }
    };
  }

  private static Case.Work fitting(ModelKind kind, Synod synod, Table train, Table test) {
    return new Case.Work() {
      @Override
      public void run() {
        kind.fit(synod, train).close();
      }

      @Override
      public Double loss() {
        try (FittedModel model = kind.fit(synod, train)) {
          return model.evaluate(test).nll();
        }
      }
    };
  }

  private static Case.Work predicting(FittedModel model, Table test) {
    return new Case.Work() {
      @Override
      public void run() {
        Predictions predictions = model.predict(test);
        if (model.classes().isEmpty()) {
          predictions.of(model.target()).mean();
        } else {
          predictions.probabilities();
        }
      }

      @Override
      public void close() {
        model.close();
      }
    };
  }
}
