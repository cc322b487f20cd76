package dev.synod.select;

/** How a start first shares the rows among the experts. */
public enum Start {
  /** Each of the others in turn. */
  MIXED,
  /** At random: by turns row by row, and around randomly chosen rows. */
  RANDOM,
  /** By k-means. */
  KMEANS,
  /** By fuzzy c-means. */
  FUZZY
}
