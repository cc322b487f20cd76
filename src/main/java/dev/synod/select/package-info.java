/** Choosing the number of experts and the restart. */
@NullMarked
package dev.synod.select;

import org.jspecify.annotations.NullMarked;
