package dev.synod;

/** What was fitted, and the rows as it reads them. */
record Outcome(Job job, Findings findings) {}
