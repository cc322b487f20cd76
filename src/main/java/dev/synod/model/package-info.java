/** Mixtures, averages and the predictive distribution. */
@NullMarked
package dev.synod.model;

import org.jspecify.annotations.NullMarked;
