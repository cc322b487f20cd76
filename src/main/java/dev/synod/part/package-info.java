/** The M-steps of EM: how each gate and family is fitted to weighted rows. */
@NullMarked
package dev.synod.part;

import org.jspecify.annotations.NullMarked;
