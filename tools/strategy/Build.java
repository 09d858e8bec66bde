package spinney;

import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.events.Event;
import com.google.devtools.build.lib.events.EventKind;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.vfs.Path;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What the actions of one build share. A build that runs none of them starts nothing. */
final class Build implements AutoCloseable {
  private final CommandEnvironment env;
  private final SpinneyOptions options;
  private final Set<String> said = ConcurrentHashMap.newKeySet();
  private HelperFlags flags;
  private PrivateTracer tracer;

  Build(CommandEnvironment env) {
    this.env = env;
    this.options = env.getOptions().getOptions(SpinneyOptions.class);
  }

  boolean isAudit() {
    return options.audit;
  }

  /** The helper's flags for one spawn. */
  List<String> flagsOf(Spawn spawn) throws IOException {
    begin();
    List<String> words = flags.of(spawn);
    if (tracer != null) {
      words.add("--tracer-socket=" + tracer.socket());
    }
    if (options.audit) {
      words.add("--quiet");
    }
    return words;
  }

  /** Shows a message on Bazel's console, unless another action has already had it shown. */
  void say(EventKind kind, String message) {
    if (said.add(message)) {
      env.getReporter().handle(Event.of(kind, message));
    }
  }

  @Override
  public synchronized void close() {
    if (tracer != null) {
      tracer.close();
    }
  }

  private synchronized void begin() throws IOException {
    if (flags != null) {
      return;
    }
    flags = new HelperFlags(env, options);
    flags.warnings().forEach(warning -> say(EventKind.WARNING, "spinney: " + warning));
    removeKeptSandboxes();
    if (List.of("", "auto", "ebpf").contains(options.tracer)) {
      tracer = PrivateTracer.startIfNeeded(env.getClientEnv());
    }
  }

  /** As with Bazel's own, what --sandbox_debug leaves lasts until the next build. */
  private void removeKeptSandboxes() throws IOException {
    if (flags.sandboxBase().isDirectory()) {
      for (Path entry : flags.sandboxBase().getDirectoryEntries()) {
        if (entry.getBaseName().matches("spinney-kept-.*|k[0-9a-f]{6}")) {
          entry.deleteTree();
        }
      }
    }
  }
}
