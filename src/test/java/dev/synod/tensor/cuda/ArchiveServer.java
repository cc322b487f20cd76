package dev.synod.tensor.cuda;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntUnaryOperator;

/** Serves one file on loopback, with ETags and range requests. */
final class ArchiveServer implements AutoCloseable {
  /** The offset that each response started at. */
  final List<Integer> offsets = new CopyOnWriteArrayList<>();

  volatile byte[] content;
  volatile int status = 200;
  volatile boolean supportsRanges = true;

  /** From a request's index, the number of bytes after which its response ends prematurely. */
  volatile IntUnaryOperator byteLimit = _ -> Integer.MAX_VALUE;

  /** Whether a premature end leaves the connection open and silent, or closes it. */
  volatile boolean stalls;

  private final ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
  private final HttpServer server;

  ArchiveServer(byte[] content) throws IOException {
    this.content = content;
    server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
    server.createContext("/libtorch.zip", this::handleRequest);
    server.createContext(
        "/redirect",
        exchange -> {
          exchange.getResponseHeaders().set("Location", getUrl().toString());
          exchange.sendResponseHeaders(302, -1);
          exchange.close();
        });
    server.setExecutor(executor);
    server.start();
  }

  URI getUrl() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/libtorch.zip");
  }

  @Override
  public void close() {
    server.stop(0);
    executor.shutdownNow();
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    byte[] body = content;
    String entityTag = "\"" + Arrays.hashCode(body) + "\"";
    String range = exchange.getRequestHeaders().getFirst("Range");
    boolean isPartial =
        supportsRanges
            && range != null
            && entityTag.equals(exchange.getRequestHeaders().getFirst("If-Range"));
    int offset = isPartial ? Integer.parseInt(range.replaceAll("\\D", "")) : 0;
    int length = Math.min(body.length - offset, byteLimit.applyAsInt(offsets.size()));
    offsets.add(offset);
    exchange.getResponseHeaders().set("ETag", entityTag);
    if (isPartial) {
      exchange
          .getResponseHeaders()
          .set("Content-Range", "bytes " + offset + "-" + (body.length - 1) + "/" + body.length);
    }
    exchange.sendResponseHeaders(isPartial ? 206 : status, body.length - offset);
    exchange.getResponseBody().write(body, offset, length);
    exchange.getResponseBody().flush();
    if (offset + length == body.length) {
      exchange.close();
    } else if (!stalls) {
      throw new IOException("the server closes the connection");
    }
  }
}
