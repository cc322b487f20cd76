package dev.synod.tensor.cuda;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.function.DoubleConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IOSupplier;

/**
 * Downloads a URL to a file, and continues a partial file with an HTTP range request.
 *
 * @param timeout for connecting, and for each read
 */
record ResumableDownload(URI url, Path file, Duration timeout) {
  private static final int MAX_ATTEMPTS_WITHOUT_PROGRESS = 3;
  private static final int RANGE_NOT_SATISFIABLE = 416;
  private static final int BUFFER_BYTES = 1 << 20;
  private static final Pattern CONTENT_RANGE =
      Pattern.compile("bytes (\\d{1,18})-\\d+/(\\d{1,18})");

  /** Is called before a response is written, and throws if the disk has insufficient free space. */
  interface SpaceCheck {
    void requireSpace(long totalBytes, long downloadedBytes) throws IOException;
  }

  /** The transfer failed. What was received is still valid, and the next run continues it. */
  static final class NetworkException extends IOException {
    private static final long serialVersionUID = 1L;

    NetworkException(String message) {
      super(message);
    }
  }

  /** Completes the file, and reconnects for as long as attempts make progress. */
  void run(SpaceCheck spaceCheck, DoubleConsumer progress) throws IOException {
    long maxDownloadedBytes = countDownloadedBytes();
    int failureCount = 0;
    while (true) {
      try {
        requestRemainder(spaceCheck, progress);
        return;
      } catch (NetworkException e) {
        failureCount = countDownloadedBytes() > maxDownloadedBytes ? 0 : failureCount + 1;
        maxDownloadedBytes = Math.max(maxDownloadedBytes, countDownloadedBytes());
        if (failureCount == MAX_ATTEMPTS_WITHOUT_PROGRESS) {
          throw e;
        }
      }
    }
  }

  /** Deletes the file, complete or not. */
  void deleteFiles() throws IOException {
    Files.deleteIfExists(file);
    Files.deleteIfExists(getValidatorFile());
  }

  private void requestRemainder(SpaceCheck spaceCheck, DoubleConsumer progress) throws IOException {
    HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection();
    connection.setConnectTimeout(Math.toIntExact(timeout.toMillis()));
    connection.setReadTimeout(Math.toIntExact(timeout.toMillis()));
    // The last byte is requested again, so that the range is valid even if the file is complete.
    long offset = Math.max(0, countDownloadedBytes() - 1);
    if (offset > 0 && Files.exists(getValidatorFile())) {
      connection.setRequestProperty("Range", "bytes=" + offset + "-");
      // If the remote file has changed, the server then sends all of it.
      connection.setRequestProperty("If-Range", Files.readString(getValidatorFile()));
    }
    try {
      int status = callNetwork(connection::getResponseCode);
      long totalBytes =
          switch (status) {
            case HttpURLConnection.HTTP_OK -> restartDownload(connection);
            case HttpURLConnection.HTTP_PARTIAL -> parseTotalBytes(connection, offset);
            case RANGE_NOT_SATISFIABLE -> {
              deleteFiles();
              throw new NetworkException("the server refused to resume at byte " + offset);
            }
            default -> throw new NetworkException("the server answered HTTP " + status);
          };
      spaceCheck.requireSpace(totalBytes, countDownloadedBytes());
      try (InputStream body = callNetwork(connection::getInputStream)) {
        if (status == HttpURLConnection.HTTP_PARTIAL) {
          callNetwork(body::read); // the byte that the file already has
        }
        appendBody(body, totalBytes, progress);
      }
    } finally {
      connection.disconnect();
    }
  }

  /** Discards the partial file, and returns the length of the response. */
  private long restartDownload(HttpURLConnection connection) throws IOException {
    if (connection.getContentLengthLong() < 0) {
      throw new NetworkException("the server sent no Content-Length");
    }
    deleteFiles();
    String entityTag = connection.getHeaderField("ETag");
    String validator =
        entityTag == null || entityTag.startsWith("W/") // If-Range takes no weak tag
            ? connection.getHeaderField("Last-Modified")
            : entityTag;
    if (validator != null) {
      Files.writeString(getValidatorFile(), validator);
    }
    return connection.getContentLengthLong();
  }

  private long parseTotalBytes(HttpURLConnection connection, long offset) throws IOException {
    String header = Objects.toString(connection.getHeaderField("Content-Range"));
    Matcher range = CONTENT_RANGE.matcher(header);
    if (!range.matches() || Long.parseLong(range.group(1)) != offset) {
      deleteFiles();
      throw new NetworkException("Content-Range is " + header + ", not from byte " + offset);
    }
    return Long.parseLong(range.group(2));
  }

  private void appendBody(InputStream body, long totalBytes, DoubleConsumer progress)
      throws IOException {
    byte[] buffer = new byte[BUFFER_BYTES];
    long downloadedBytes = countDownloadedBytes();
    try (OutputStream out = Files.newOutputStream(file, CREATE, APPEND)) {
      while (downloadedBytes < totalBytes) {
        int byteCount = callNetwork(() -> body.read(buffer));
        if (byteCount < 0) {
          throw new NetworkException(
              "the connection closed after %d of %d bytes".formatted(downloadedBytes, totalBytes));
        }
        out.write(buffer, 0, byteCount);
        downloadedBytes += byteCount;
        progress.accept((double) downloadedBytes / totalBytes);
      }
    }
  }

  private long countDownloadedBytes() throws IOException {
    return Files.exists(file) ? Files.size(file) : 0;
  }

  /** Holds the ETag or modification time of the remote file that {@link #file} is a prefix of. */
  private Path getValidatorFile() {
    return file.resolveSibling(file.getFileName() + ".validator");
  }

  /** Marks a failure of {@code call} as the network's, as opposed to the disk's. */
  private static <T> T callNetwork(IOSupplier<T> call) throws NetworkException {
    try {
      return call.get();
    } catch (IOException e) {
      throw new NetworkException(e.toString());
    }
  }
}
