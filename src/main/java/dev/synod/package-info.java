/** The public API. Start at {@link dev.synod.Synod}. */
@NullMarked
package dev.synod;

import org.jspecify.annotations.NullMarked;
