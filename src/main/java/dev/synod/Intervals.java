package dev.synod;

/** For each row, the predictive mean and sd, and the ends of a central interval. */
@SuppressWarnings("ArrayRecordComponent")
public record Intervals(double[] mean, double[] sd, double[] lower, double[] upper) {}
