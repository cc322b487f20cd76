package dev.synod;

import ai.djl.ndarray.NDManager;
import dev.synod.data.Encoding;
import dev.synod.model.ArraySource;
import dev.synod.model.Committee;
import dev.synod.nn.Tree;
import dev.synod.tensor.Host;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * One of the models that a race averages.
 *
 * @param drawn see {@link Card}
 * @param expertInputs with {@code gateInputs}, its terms among those of the whole
 */
record Member(
    Spec spec,
    List<Tree> drawn,
    double weight,
    List<Integer> expertInputs,
    List<Integer> gateInputs) {
  /** The average of some, whose rows are encoded by {@code whole}. */
  static Committee committee(
      List<Member> members, Encoding whole, ArraySource source, NDManager manager) {
    List<Committee.Seat> seats = new ArrayList<>();
    for (Member member : members) {
      String prefix = Committee.prefix(seats.size());
      Encoding own = member.encoding(whole);
      int[] inputs =
          Stream.concat(
                  member.expertInputs.stream().limit(own.gateOffset()), member.gateInputs.stream())
              .mapToInt(term -> Objects.checkIndex(term, whole.expertInputs().size()))
              .toArray();
      seats.add(
          new Committee.Seat(
              new Architecture(member.spec, own)
                  .predictor(
                      (name, shape, type) -> source.get(prefix + name, shape, type), member.drawn),
              Scope.escape(Host.indices(manager, inputs)),
              member.weight));
    }
    return new Committee(seats);
  }

  Encoding encoding(Encoding whole) {
    return whole.reading(expertInputs, gateInputs);
  }

  /** Of one of its draws. */
  long parameters(Encoding whole) {
    return new Architecture(spec, encoding(whole)).freeParameters(spec.mostExperts());
  }
}
