/** The command line: a thin front end to {@link dev.synod.Synod}. */
@NullMarked
package dev.synod.cli;

import org.jspecify.annotations.NullMarked;
