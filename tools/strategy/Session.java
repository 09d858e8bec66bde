package spinney;

import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.vfs.Path;
import java.io.IOException;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import spinney.Schema.Action;
import spinney.Schema.StrategyRequest;

/** What the actions and fetches of one Bazel command share. With none of them, nothing starts. */
final class Session implements AutoCloseable {
  final CommandEnvironment env;
  final SpinneyOptions options;
  final Console console;

  /** Not Bazel's own id, since --invocation_id can give two commands the same one. */
  private final String buildId = UUID.randomUUID().toString();

  /** Helpers that were dismissed, and may still be removing their sandboxes. */
  private final Set<Process> leaving = ConcurrentHashMap.newKeySet();

  /** The one that was used last comes first, since it remembers the likeliest inputs. */
  private final Deque<Helper> idle = new ConcurrentLinkedDeque<>();

  private HelperFlags flags;
  private java.nio.file.Path tracerSocket;
  private boolean tracerSought;

  Session(CommandEnvironment env, SpinneyOptions options) {
    this.env = env;
    this.options = options;
    console = new Console(env, options);
    env.getEventBus().register(console);
  }

  /** A request with what every task needs. */
  Wire request(int task, List<String> flags) {
    return new Wire()
        .number(StrategyRequest.TASK, task)
        .strings(StrategyRequest.FLAGS, flags)
        .string(StrategyRequest.BUILD_ID, buildId)
        .flag(StrategyRequest.AUDIT, options.audit)
        .string(StrategyRequest.BASELINE, HelperFlags.inWorkspace(env, options.baseline));
  }

  /** An Action with only its folders. The execroot has no name yet during fetches. */
  Wire placeholderAction() {
    return new Wire()
        .string(Action.WORKSPACE, env.getWorkspace().getPathString())
        .string(Action.OUTPUT_BASE, env.getOutputBase().getPathString());
  }

  List<String> flagsOf(Spawn spawn) throws IOException {
    return withTracer(sandboxFlags().of(spawn));
  }

  List<String> flagsOfFetch() {
    return withTracer(HelperFlags.forTracing(env, options));
  }

  /** The caller gives it back, or dismisses it. */
  Helper takeHelper() throws IOException {
    Helper helper = idle.poll();
    while (helper != null && !helper.isAlive()) {
      helper = idle.poll();
    }
    return helper == null ? new Helper(this) : helper;
  }

  void giveBack(Helper helper) {
    idle.push(helper);
  }

  void awaitAtEnd(Process helper) {
    leaving.removeIf(process -> !process.isAlive());
    leaving.add(helper);
  }

  @Override
  public synchronized void close() {
    idle.forEach(helper -> helper.dismiss(0));
    leaving.forEach(process -> process.onExit().join());
  }

  private synchronized List<String> withTracer(List<String> words) {
    if (!tracerSought && List.of("", "auto", "ebpf").contains(options.tracer)) {
      tracerSocket = PrivateTracer.socket(env.getClientEnv());
    }
    tracerSought = true;
    if (tracerSocket != null) {
      words.add("--tracer-socket=" + tracerSocket);
    }
    return words;
  }

  private synchronized HelperFlags sandboxFlags() throws IOException {
    if (flags == null) {
      flags = new HelperFlags(env, options);
      flags.warnings().forEach(console::warn);
      removeKeptSandboxes(flags.sandboxBase());
    }
    return flags;
  }

  /** As with Bazel's own, what --sandbox_debug leaves lasts until the next build. */
  private static void removeKeptSandboxes(Path base) throws IOException {
    if (!base.isDirectory()) {
      return;
    }
    for (Path entry : base.getDirectoryEntries()) {
      if (entry.getBaseName().matches("spinney-kept-.*|k[0-9a-f]{6}")) {
        entry.deleteTree();
      }
    }
  }
}
