package dev.synod.paper;

/**
 * How many of the ways of labelling some points a kind of classifier can realise.
 *
 * @param model {@code top-expert}, the mixture of proposition 4.3, or {@code linear}
 * @param layout where the points lie
 * @param expertDimension the VC dimension of one expert
 * @param labellings 2 to the power of {@code points}
 */
public record Shattering(
    String model,
    String layout,
    int experts,
    int expertDimension,
    int points,
    int labellings,
    int realised) {
  public boolean shatters() {
    return realised == labellings;
  }
}
