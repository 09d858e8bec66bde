package spinney;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

/**
 * A tracer service of Bazel's server, so that neither an action nor a later build pays for loading
 * BPF. It ends when its standard input closes, which is when the server ends or is killed.
 */
final class PrivateTracer {
  private static final String SOCKET_VARIABLE = "SPINNEY_TRACER_SOCKET";

  private static PrivateTracer current;

  private final Path socket;
  private final Process process;
  private final String publicSocket;
  private final long programTime = new File(Helper.PROGRAM).lastModified();

  private PrivateTracer(String publicSocket) throws IOException {
    this.publicSocket = publicSocket;
    // Not under the output base: a socket's path has room for only 107 bytes. Only its owner can
    // connect, and the service removes it even if Bazel is killed, so it needs no folder.
    socket = Path.of("/tmp", "spinney-tracer-" + UUID.randomUUID());
    ProcessBuilder builder =
        new ProcessBuilder(
                Helper.PROGRAM,
                "tracer",
                "--private",
                "--idle-seconds=1",
                "--socket",
                socket.toString())
            .redirectError(Redirect.DISCARD);
    // It looks for a running service where the actions would, and gives way to one.
    builder.environment().compute(SOCKET_VARIABLE, (name, old) -> publicSocket);
    process = builder.start();
  }

  /** Null if another service is running or none can. Each action then finds its own tracer. */
  static synchronized Path socket(Map<String, String> clientEnv) {
    String publicSocket = clientEnv.get(SOCKET_VARIABLE);
    if (current != null && !current.stillServes(publicSocket)) {
      current.process.destroy();
      current = null;
    }
    if (current == null) {
      current = start(publicSocket);
    }
    return current == null ? null : current.socket;
  }

  private static PrivateTracer start(String publicSocket) {
    try {
      PrivateTracer tracer = new PrivateTracer(publicSocket);
      if ("ready".equals(tracer.process.inputReader().readLine())) {
        return tracer;
      }
      tracer.process.destroy();
      return null;
    } catch (IOException e) {
      return null;
    }
  }

  /** Between two builds, /tmp may have been cleaned or Spinney upgraded. */
  private boolean stillServes(String wantedPublicSocket) {
    return process.isAlive()
        && Files.exists(socket)
        && Objects.equals(publicSocket, wantedPublicSocket)
        && programTime == new File(Helper.PROGRAM).lastModified();
  }
}
