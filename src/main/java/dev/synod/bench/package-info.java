/** The benchmark harness, and the doctor that checks each device. */
@NullMarked
package dev.synod.bench;

import org.jspecify.annotations.NullMarked;
