/** The gradient loop, its update rules, exact regression and diagnostics. */
@NullMarked
package dev.synod.infer;

import org.jspecify.annotations.NullMarked;
