package dev.synod.tensor.cuda;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.SystemUtils;

/** Calls the CUDA driver API through the FFM API. It needs no toolkit and creates no context. */
final class DriverApi {
  // Values of CUdevice_attribute.
  private static final int COMPUTE_CAPABILITY_MAJOR = 75;
  private static final int COMPUTE_CAPABILITY_MINOR = 76;
  private static final int SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO = 87;

  private static final int CUDA_ERROR_STUB_LIBRARY = 34;
  private static final int MAX_NAME_BYTES = 256;

  private final SymbolLookup library;
  private final MemorySegment output; // every function's first parameter, where it has a result

  private DriverApi(SymbolLookup library, Arena arena) {
    this.library = library;
    output = arena.allocate(MAX_NAME_BYTES, Long.BYTES);
  }

  /** The driver's version and GPUs, or {@link CudaDriver#ABSENT} if its library does not load. */
  static CudaDriver queryDriver() {
    SymbolLookup library;
    try {
      String name = SystemUtils.IS_OS_WINDOWS ? "nvcuda.dll" : "libcuda.so.1";
      library = SymbolLookup.libraryLookup(name, Arena.global());
    } catch (IllegalArgumentException _) {
      return CudaDriver.ABSENT;
    }
    try (Arena arena = Arena.ofConfined()) {
      return new DriverApi(library, arena).queryGpus();
    }
  }

  private CudaDriver queryGpus() {
    int cudaVersion = 0;
    try {
      cudaVersion = queryInt("cuDriverGetVersion", output);
      callFunction("cuInit", 0);
      int gpuCount = queryInt("cuDeviceGetCount", output);
      return new CudaDriver(
          cudaVersion, 0, IntStream.range(0, gpuCount).mapToObj(this::queryGpu).toList());
    } catch (DriverCallException e) {
      return e.status == CUDA_ERROR_STUB_LIBRARY
          ? CudaDriver.ABSENT
          : new CudaDriver(cudaVersion, e.status, List.of());
    }
  }

  private Gpu queryGpu(int index) {
    int device = queryInt("cuDeviceGet", output, index);
    callFunction("cuDeviceGetName", output, MAX_NAME_BYTES, device);
    String name = output.getString(0);
    callFunction("cuDeviceTotalMem_v2", output, device);
    long memoryBytes = output.get(JAVA_LONG, 0);
    int computeCapability =
        10 * queryAttribute(COMPUTE_CAPABILITY_MAJOR, device)
            + queryAttribute(COMPUTE_CAPABILITY_MINOR, device);
    int float64Slowdown = queryAttribute(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, device);
    return new Gpu(index, name, computeCapability, memoryBytes, float64Slowdown);
  }

  private int queryAttribute(int attribute, int device) {
    return queryInt("cuDeviceGetAttribute", output, attribute, device);
  }

  private int queryInt(String function, Object... arguments) {
    callFunction(function, arguments);
    return output.get(JAVA_INT, 0);
  }

  /** Calls a function whose parameters are pointers and ints, and which returns a CUresult. */
  private void callFunction(String function, Object... arguments) {
    MemoryLayout[] parameters =
        Arrays.stream(arguments)
            .map(argument -> argument instanceof MemorySegment ? ADDRESS : JAVA_INT)
            .toArray(MemoryLayout[]::new);
    int status;
    try {
      status =
          (int)
              Linker.nativeLinker()
                  .downcallHandle(
                      library.findOrThrow(function), FunctionDescriptor.of(JAVA_INT, parameters))
                  .invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException("the CUDA driver function " + function + " failed", e);
    }
    if (status != 0) {
      throw new DriverCallException(status);
    }
  }

  private static final class DriverCallException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int status;

    DriverCallException(int status) {
      this.status = status;
    }
  }
}
