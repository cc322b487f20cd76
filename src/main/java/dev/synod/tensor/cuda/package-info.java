/** The NVIDIA driver, and the installation, discovery and loading of a CUDA build of libtorch. */
@NullMarked
package dev.synod.tensor.cuda;

import org.jspecify.annotations.NullMarked;
