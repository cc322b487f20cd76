/** Fitting and scoring on Apache Spark, as a Spark ML estimator and model. */
@NullMarked
package dev.synod.spark;

import org.jspecify.annotations.NullMarked;
