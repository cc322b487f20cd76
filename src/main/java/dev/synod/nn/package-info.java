/** DJL blocks: gates, stacked experts and variational layers. */
@NullMarked
package dev.synod.nn;

import org.jspecify.annotations.NullMarked;
