package dev.synod.data;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.jspecify.annotations.Nullable;

/** A file, column or option is at fault. The message is one line that says which, and why. */
public final class InputException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;
  private static final int LONGEST_QUOTE = 60;

  public InputException(String message) {
    this(message, null);
  }

  public InputException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** A file cannot be read or written. */
  public static InputException of(Path file, IOException cause) {
    String reason = cause.getMessage();
    if (cause instanceof NoSuchFileException) {
      reason = "no such file";
    } else if (Files.isDirectory(file)) {
      reason = "this is a folder, not a file";
    } else if (cause instanceof AccessDeniedException) {
      reason = "permission denied";
    } else if (cause instanceof FileSystemException system && system.getReason() != null) {
      reason = system.getReason();
    }
    return new InputException(file + ": " + reason, cause);
  }

  /** A user's text, fit for a one-line message. */
  public static String quote(String text) {
    String shown = text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
    return "'" + shown.replaceAll("\\p{Cc}", " ") + "'";
  }

  /** The known name that {@code name} is most likely a slip for, if any is close. */
  public static Optional<String> nearest(String name, Collection<String> known) {
    String lower = name.toLowerCase(Locale.ROOT);
    int slips = Math.min(Math.max(2, name.length() / 3), name.length() - 1);
    return known.stream()
        .filter(other -> !other.isEmpty())
        .filter(other ->
            distance(name, other) <= slips
                || (name.length() > 3 && other.toLowerCase(Locale.ROOT).contains(lower)))
        .min(Comparator.comparingInt(other -> distance(name, other)));
  }

  private static int distance(String a, String b) {
    return LevenshteinDistance.getDefaultInstance()
        .apply(a.toLowerCase(Locale.ROOT), b.toLowerCase(Locale.ROOT));
  }
}
