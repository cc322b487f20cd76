/** The numbers behind a report: calibration, residuals, maps and training history. */
@NullMarked
package dev.synod.inspect;

import org.jspecify.annotations.NullMarked;
