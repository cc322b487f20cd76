/**
 * The collapsed Gibbs sampler of an infinite mixture of Gaussian processes, which runs on the host.
 */
@NullMarked
package dev.synod.gibbs;

import org.jspecify.annotations.NullMarked;
