package spinney;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;

/** A tracer service that lasts for one command, so that no action pays for loading BPF. */
final class PrivateTracer implements AutoCloseable {
  private final Path socket;
  private final Process process;

  private PrivateTracer(Map<String, String> clientEnv) throws IOException {
    // Not under the output base: a socket's path has room for only 107 bytes. Only its owner can
    // connect, and the service removes it even if Bazel is killed, so it needs no folder.
    socket = Path.of("/tmp", "spinney-tracer-" + UUID.randomUUID());
    ProcessBuilder builder =
        new ProcessBuilder(Helper.PROGRAM, "tracer", "--private", "--socket", socket.toString())
            .redirectError(Redirect.DISCARD);
    // It looks for a running service where the actions would, and gives way to one.
    builder.environment().compute("SPINNEY_TRACER_SOCKET", (name, old) -> clientEnv.get(name));
    process = builder.start();
  }

  /** Null if a service is running or none can. Each action then finds its own tracer. */
  static PrivateTracer startIfNeeded(Map<String, String> clientEnv) {
    try {
      PrivateTracer tracer = new PrivateTracer(clientEnv);
      if ("ready".equals(tracer.process.inputReader().readLine())) {
        return tracer;
      }
      tracer.close();
      return null;
    } catch (IOException e) {
      return null;
    }
  }

  Path socket() {
    return socket;
  }

  /** The service ends when its standard input closes, as it also does if Bazel is killed. */
  @Override
  public void close() {
    process.destroy();
    socket.toFile().delete();
  }
}
