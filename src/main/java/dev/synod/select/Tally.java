package dev.synod.select;

/**
 * How the starts of one tree fared.
 *
 * @param agreed those that ended with the best objective
 * @param abandoned those that were stopped early, as hopeless
 * @param discarded those in which an expert collapsed or was emptied
 */
public record Tally(int starts, int agreed, int abandoned, int discarded) {}
