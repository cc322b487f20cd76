package dev.synod;

import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.infer.Checkpoint;
import dev.synod.infer.Meter;
import dev.synod.model.Average;
import dev.synod.model.Mixture;
import dev.synod.tensor.Randomness;
import org.junit.jupiter.api.Test;

class RefinementTest {
  @Test
  void aFinishingRunThatDivergesIsDiscarded() {
    Spec given = Spec.mixture().method(Method.ADAM).experts(2).features("a");
    TrainingSet data = TrainingSet.of(Fixtures.mixed(200, 1), "y", given, notice -> {});
    Spec spec = Defaults.fill(Structure.settle(given, data), data);
    try (NDManager manager = Fixtures.manager()) {
      Rows rows = data.matrix().upload(manager, DataType.FLOAT32);
      Job job =
          new Job(
              data, rows, new Randomness(1), new Meter(done -> {}), notice -> {}, Checkpoint.NONE);
      Mixture mixture = job.architecture(spec).mixture(1);
      Average model = new Average(mixture, job.start(mixture, 1, 64));
      double start = Job.score(mixture, model.weights(), rows)[0];

      Average wild = new Refinement(job, spec.learningRate(1e9), rows).finish(model, 1_000);
      Average calm = new Refinement(job, spec, rows).finish(model, 1_000);

      assertThat(Job.score(mixture, wild.weights(), rows)[0]).isEqualTo(start);
      assertThat(Job.score(mixture, calm.weights(), rows)[0]).isGreaterThan(start);
    }
  }
}
