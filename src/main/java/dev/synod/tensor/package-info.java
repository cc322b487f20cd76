/** Engine start-up, devices, memory scopes, randomness and the operators that DJL lacks. */
@NullMarked
package dev.synod.tensor;

import org.jspecify.annotations.NullMarked;
