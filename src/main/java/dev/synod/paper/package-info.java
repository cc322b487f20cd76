/** The experiments of Rushing (2024), "Peirce in the Machine". */
@NullMarked
package dev.synod.paper;

import org.jspecify.annotations.NullMarked;
