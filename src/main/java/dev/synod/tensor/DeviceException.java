package dev.synod.tensor;

/** The device that was asked for does not exist or cannot be used. */
public final class DeviceException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  DeviceException(String message) {
    super(message);
  }

  DeviceException(String message, Throwable cause) {
    super(message, cause);
  }
}
