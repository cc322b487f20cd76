/** Tables, CSV, column encoding, splits and generated data. */
@NullMarked
package dev.synod.data;

import org.jspecify.annotations.NullMarked;
