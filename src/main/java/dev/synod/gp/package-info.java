/** Gaussian processes on weighted rows, many at a time, in float64. */
@NullMarked
package dev.synod.gp;

import org.jspecify.annotations.NullMarked;
