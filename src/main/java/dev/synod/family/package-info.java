/** Likelihoods: what an expert's outputs say about the target. */
@NullMarked
package dev.synod.family;

import org.jspecify.annotations.NullMarked;
