package dev.synod.bench;

import org.jspecify.annotations.Nullable;

/**
 * One case on one device.
 *
 * @param size the number of experts or rows, in a group that varies it
 * @param millis the median time of a run
 * @param spreadMillis the interquartile range of those times
 * @param ratio the median of its time over that of its group's first case, round by round
 * @param peakBytes of the process or the GPU while the whole group ran; null where it is not known
 * @param loss on held-out rows
 * @param unused the share of experts that no held-out row went to
 */
public record Measurement(
    String suite,
    String group,
    String name,
    String device,
    @Nullable Integer size,
    double millis,
    double spreadMillis,
    double rowsPerSecond,
    double ratio,
    @Nullable Long peakBytes,
    @Nullable Double loss,
    @Nullable Double unused) {
  /** What is the same from run to run, and from device to device. */
  String key() {
    return suite + ", " + group + ", " + name;
  }
}
