package dev.synod.tensor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.engine.PtNDManager;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.pytorch.jni.IValue;
import ai.djl.pytorch.jni.JniUtils;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Calls the one-line ATen wrappers in {@code operators.torchscript}, with autograd, through a
 * TorchScript module that is built in memory.
 */
final class Bridge {
  // Pickles of an empty tuple, and of a __torch__.Ops whose state is {"training": False}.
  private static final String CONSTANTS = "\u0080\u0002).";
  private static final String STATE =
      "\u0080\u0002c__torch__\nOps\n)\u0081}(X\b\0\0\0training\u0089ub.";

  private static final PtSymbolBlock MODULE = load();

  // DJL's public calls either drop gradients or take only tensors, and a number sent as a tensor
  // costs an allocation and, on a GPU, a transfer. Its JNI entry point has neither limit.
  private static final MethodHandle RUN_METHOD;
  private static final MethodHandle WRAP_RESULT;

  static {
    try {
      MethodHandles.Lookup djl =
          MethodHandles.privateLookupIn(IValue.class, MethodHandles.lookup());
      Class<?> library = djl.findClass("ai.djl.pytorch.jni.PyTorchLibrary");
      MethodType signature =
          MethodType.methodType(
              long.class, long.class, String.class, long[].class, boolean.class, boolean.class);
      RUN_METHOD =
          djl.findVirtual(library, "moduleRunMethod", signature)
              .bindTo(djl.findStaticVarHandle(library, "LIB", library).get());
      WRAP_RESULT =
          djl.findConstructor(IValue.class, MethodType.methodType(void.class, long.class));
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Synod needs DJL's pytorch-engine 0.36", e);
    }
  }

  private Bridge() {}

  /** Calls an operator that answers with one array, which joins its first operand's manager. */
  static NDArray call(String operator, Object... operands) {
    try (IValue result = run(operator, operands)) {
      return result.toTensor(manager(operands[0]));
    }
  }

  /** Calls an operator that answers with a list or tuple of arrays. */
  static List<NDArray> callForList(String operator, Object... operands) {
    try (IValue result = run(operator, operands)) {
      return result.toNDList(manager(operands[0]));
    }
  }

  /** Calls an operator that answers with a list in which an array may be absent. */
  static List<@Nullable NDArray> callForGaps(String operator, Object... operands) {
    List<@Nullable NDArray> arrays = new ArrayList<>();
    try (IValue result = run(operator, operands)) {
      for (IValue each : result.toIValueArray()) {
        try (each) {
          arrays.add(each.isTensor() ? each.toTensor(manager(operands[0])) : null);
        }
      }
    }
    return arrays;
  }

  private static IValue run(String operator, Object[] operands) {
    IValue[] values = new IValue[operands.length];
    long[] handles = new long[operands.length];
    try {
      for (int i = 0; i < operands.length; i++) {
        values[i] = toValue(operands[i]);
        handles[i] = values[i].getHandle();
      }
      long module = MODULE.getHandle();
      long result = (long) RUN_METHOD.invokeExact(module, operator, handles, true, false);
      return (IValue) WRAP_RESULT.invokeExact(result);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new IllegalStateException(operator + " failed", e);
    } finally {
      for (IValue value : values) {
        if (value != null) {
          value.close();
        }
      }
    }
  }

  private static IValue toValue(Object operand) {
    if (operand instanceof PtNDArray array) {
      return IValue.from(array);
    }
    if (operand instanceof Double number) {
      return IValue.from(number.doubleValue());
    }
    if (operand instanceof Number whole) {
      return IValue.from(whole.longValue());
    }
    if (operand instanceof double[] numbers) {
      return IValue.listFrom(numbers);
    }
    if (operand instanceof long[] axes) {
      return IValue.listFrom(axes);
    }
    return IValue.listFrom(((List<?>) operand).toArray(new PtNDArray[0]));
  }

  private static PtNDManager manager(Object operand) {
    Object array = operand instanceof List<?> list ? list.get(0) : operand;
    return ((PtNDArray) array).getManager();
  }

  private static PtSymbolBlock load() {
    ByteArrayOutputStream archive = new ByteArrayOutputStream();
    try (InputStream source = Bridge.class.getResourceAsStream("operators.torchscript")) {
      try (ZipOutputStream zip = new ZipOutputStream(archive)) {
        add(zip, "code/__torch__.py", Objects.requireNonNull(source).readAllBytes());
        add(zip, "version", "10\n".getBytes(ISO_8859_1));
        add(zip, "constants.pkl", CONSTANTS.getBytes(ISO_8859_1));
        add(zip, "data.pkl", STATE.getBytes(ISO_8859_1));
      }
      PtNDManager manager = (PtNDManager) Torch.newManager(Device.cpu());
      return JniUtils.loadModule(
          manager, new ByteArrayInputStream(archive.toByteArray()), false, false);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void add(ZipOutputStream zip, String name, byte[] content) throws IOException {
    zip.putNextEntry(new ZipEntry("ops/" + name));
    zip.write(content);
  }
}
