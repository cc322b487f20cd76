package dev.synod.tensor.cuda;

/** Setup refused this machine, or the libtorch that it was given. Nothing was installed. */
public final class CudaSetupException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  CudaSetupException(String message) {
    super(message);
  }
}
