package dev.synod.select;

/**
 * What a density does not show: a model can score well and still put a sliver of its weight on an
 * absurd value, which ruins its mean or its sd.
 *
 * @param squaredError the mean over some rows, of the predictive mean
 * @param variance the mean predictive variance over those rows
 */
public record Plausibility(double squaredError, double variance) {
  private static final double MAX_ERROR_RATIO = 2;
  private static final double MAX_VARIANCE_RATIO = 10; // a sample understates a heavy tail

  /** Whether neither its errors nor its intervals are far beyond a simpler model's errors. */
  public boolean holdsBeside(Plausibility simpler) {
    return squaredError <= MAX_ERROR_RATIO * simpler.squaredError
        && variance <= MAX_VARIANCE_RATIO * Math.max(simpler.squaredError, simpler.variance);
  }
}
