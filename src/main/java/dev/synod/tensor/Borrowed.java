package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.jni.JniUtils;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps alive the Java buffers that a user's arrays borrow, until their gradients have been taken.
 *
 * <p>On a CPU, DJL's {@code x.mul(0.5)} puts the number in a Java buffer and lets go of it at once,
 * though autodiff will read it. If the garbage collector runs before then, the gradient is garbage.
 * DJL's own {@code l2Loss} does this.
 */
public final class Borrowed implements AutoCloseable {
  private static final Field SCOPE_ARRAYS = field(NDScope.class, "resources");
  private static final Field BUFFER = field(PtNDArray.class, "dataRef");

  private static final ThreadLocal<@Nullable Borrowed> OPEN = new ThreadLocal<>();

  private final List<Object> buffers = new ArrayList<>();

  /**
   * Runs {@code work}, and retains the buffers of the arrays that it makes for as long as {@code
   * owner} is open. It frees no array.
   */
  public static <T> T retainBuffers(NDManager owner, Supplier<T> work) {
    if (OPEN.get() != null || !JniUtils.isGradMode()) {
      return work.get(); // they are already retained, or no backward pass will read them
    }
    Borrowed borrowed = new Borrowed();
    Watching created = borrowed.new Watching();
    NDScope scope = borrowed.openScope(created);
    try {
      return work.get();
    } finally {
      OPEN.remove();
      List<NDArray> arrays = List.copyOf(created.keySet());
      created.clear();
      scope.close();
      arrays.forEach(NDScope::register); // with the enclosing scope, if there is one
      if (!borrowed.buffers.isEmpty()) {
        owner.attachInternal(NDManager.nextUid(), borrowed);
      }
    }
  }

  /** {@link Scope#arrays}, keeping the buffers of the arrays that are made until this is closed. */
  public List<NDArray> arrays(Supplier<List<NDArray>> work) {
    NDScope scope = openScope(new Watching());
    try {
      return Scope.arrays(scope, work);
    } finally {
      OPEN.remove();
    }
  }

  private NDScope openScope(Watching arrays) {
    NDScope scope = new NDScope();
    try {
      SCOPE_ARRAYS.set(scope, arrays);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
    OPEN.set(this);
    return scope;
  }

  @Override
  public void close() {
    buffers.clear();
  }

  private static Field field(Class<?> owner, String name) {
    try {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw new IllegalStateException("Synod needs DJL 0.36", e);
    }
  }

  /** A scope's record of its arrays, to which each new one adds itself. */
  private final class Watching extends IdentityHashMap<NDArray, NDArray> {
    private static final long serialVersionUID = 1L;

    @Override
    public NDArray put(NDArray array, NDArray same) {
      try {
        Object buffer = array instanceof PtNDArray ? BUFFER.get(array) : null;
        if (buffer != null) {
          buffers.add(buffer);
        }
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
      return super.put(array, same);
    }
  }
}
