package dev.synod.infer;

/** A fit ran away from the data, and there is no model. */
public final class DivergedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public DivergedException(String message) {
    super(message);
  }
}
