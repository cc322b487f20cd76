package dev.synod;

import static dev.synod.data.InputException.quote;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Encoding;
import dev.synod.data.Rows;
import dev.synod.data.Term;
import dev.synod.infer.Aliases;
import dev.synod.model.Inputs;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** An encoding without the terms that are linear combinations of those before them. */
record Unaliased(NDManager manager, Consumer<String> notices) {
  Encoding of(TrainingSet data) {
    Encoding encoding = data.encoding();
    Inputs inputs = Inputs.of(encoding);
    return Scope.call(() -> {
      Rows rows = data.matrix().upload(manager, DataType.FLOAT32);
      List<Integer> experts =
          independent(data, encoding.expertInputs(), aliases(data, rows, false), "");
      return encoding.reading(
          experts,
          inputs.gateOffset() == 0
              ? experts
              : independent(
                  data, encoding.gateInputs(), aliases(data, rows, true), " of the gate"));
    });
  }

  private static List<Integer> aliases(TrainingSet data, Rows rows, boolean ofGate) {
    Encoding encoding = data.encoding();
    return Aliases.find(
        rows,
        part(encoding, ofGate),
        () ->
            data.sum(
                rows,
                new NDList(),
                (some, weights, none) -> List.of(Aliases.products(some, part(encoding, ofGate)))));
  }

  private static UnaryOperator<NDArray> part(Encoding encoding, boolean ofGate) {
    Inputs inputs = Inputs.of(encoding);
    return ofGate ? inputs::ofGate : inputs::ofExperts;
  }

  /** Without the aliased terms, nor the higher powers that are written in terms of them. */
  private List<Integer> independent(
      TrainingSet data, List<Integer> inputs, List<Integer> aliased, String ofWhat) {
    List<Term> terms = data.encoding().allTerms();
    List<Integer> kept = new ArrayList<>();
    for (int i = 0; i < inputs.size(); i++) {
      Term term = terms.get(inputs.get(i));
      if (aliased.contains(i)) {
        notices.accept(
            "%s: %s left out%s: it is a linear combination of the terms before it"
                .formatted(data.table().source(), quote(term.name()), ofWhat));
      } else if (term.power() <= 1 || kept.contains(inputs.get(i) - 1)) {
        kept.add(inputs.get(i));
      }
    }
    return kept;
  }
}
