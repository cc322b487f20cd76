/** Charts, tables and HTML pages. */
@NullMarked
package dev.synod.report;

import org.jspecify.annotations.NullMarked;
