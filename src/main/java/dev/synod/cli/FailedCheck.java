package dev.synod.cli;

/** A command ran and printed its findings, which are bad. The exit status is 1. */
final class FailedCheck extends RuntimeException {
  private static final long serialVersionUID = 1L;

  FailedCheck(String message) {
    super(message);
  }
}
