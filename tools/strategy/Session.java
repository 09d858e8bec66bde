package spinney;

import com.google.common.eventbus.Subscribe;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.buildtool.BuildRequestOptions;
import com.google.devtools.build.lib.buildtool.buildevent.BuildCompleteEvent;
import com.google.devtools.build.lib.exec.SpawnCache;
import com.google.devtools.build.lib.remote.options.RemoteOptions;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.util.AbruptExitException;
import com.google.devtools.build.lib.vfs.Path;
import java.io.IOException;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import spinney.Schema.Action;
import spinney.Schema.BuildSettings;
import spinney.Schema.KeeperReply;
import spinney.Schema.KeeperRequest;
import spinney.Schema.StrategyRequest;
import spinney.Schema.StrategyRequest.Task;

/** What the actions and fetches of one Bazel command share. */
final class Session {
  private static final Pattern STRATEGY_FLAG =
      Pattern.compile(
          "--(\\w*strategy\\w*|remote_executor|spinney_tracer|spinney_backend|spinney_remote)=");

  private static final String KEPT_SANDBOX =
      Schema.KEPT_SANDBOX_LONG + ".*|" + Schema.KEPT_SANDBOX_SHORT + "[0-9a-f]{6}";

  final CommandEnvironment env;
  final SpinneyOptions options;

  /** Bazel parses an options class anew for each caller, which is too slow for each spawn. */
  final RemoteOptions remoteOptions;

  final boolean usesOwnCache;
  final Console console;
  final Keeper keeper;
  final RemoteTraces remote;

  /** Not Bazel's own id, since --invocation_id can give two commands the same one. */
  private final String buildId = UUID.randomUUID().toString();

  /** Helpers that were dismissed, and may still be removing their sandboxes. */
  private final Set<Process> leaving = ConcurrentHashMap.newKeySet();

  /** The one that was used last comes first, since it remembers the likeliest inputs. */
  private final Deque<Helper> idle = new ConcurrentLinkedDeque<>();

  private final HelperFlags flags;
  private UpToDate upToDate;
  private Fetches fetches;
  private SharedCache cache;
  private boolean hasRunAction;
  private boolean hasConcluded;
  private java.nio.file.Path tracerSocket;
  private boolean tracerSought;

  Session(CommandEnvironment env, SpinneyOptions options) throws IOException {
    this.env = env;
    this.options = options;
    remoteOptions = env.getOptions().getOptions(RemoteOptions.class);
    usesOwnCache = OwnCache.folder(env).equals(remoteOptions.diskCache);
    console = new Console(env, options);
    flags = new HelperFlags(env, options);
    keeper = new Keeper(console);
    remote = new RemoteTraces(this);
  }

  /** Has the keeper open the index. That also finds a bad flag or policy before anything runs. */
  void open() throws IOException, AbruptExitException, ReflectiveOperationException {
    Wire settings =
        new Wire()
            .flag(BuildSettings.ENABLED, options.enabled || options.audit)
            .flag(BuildSettings.OBSERVED_INPUTS, options.observedInputs)
            .strings(BuildSettings.KEY_ON_READS, options.keyOnReads)
            .string(BuildSettings.BASELINE, HelperFlags.inWorkspace(env, options.baseline))
            .string(BuildSettings.STRATEGIES, strategyFlags())
            .string(BuildSettings.LAST_MODE, UpToDate.lastMode());
    Wire about =
        requestWithEnvironment(Task.SANDBOXED, flags.common())
            .message(StrategyRequest.ACTION, placeholderAction());
    Fields opened =
        keeper.ask(
            Keeper.request(KeeperRequest.Step.OPEN)
                .message(KeeperRequest.ABOUT, about)
                .message(KeeperRequest.SETTINGS, settings));
    if (!opened.string(KeeperReply.REFUSAL).isEmpty()) {
      throw Refusal.exit(opened.string(KeeperReply.REFUSAL));
    }
    upToDate = new UpToDate(env, keeper);
    if (options.audit || (options.enabled && options.observedInputs && options.traceFetches)) {
      fetches = Fetches.begin(this, opened.strings(KeeperReply.REFETCH));
    }
    env.getEventBus().register(console);
    env.getEventBus().register(this);
  }

  /** Once it is known that the command executes actions, and with which cache. */
  void beginExecution(SpawnCache bazels) throws IOException, ReflectiveOperationException {
    upToDate.forget();
    cache = SharedCache.of(this, bazels);
  }

  /** Null if the build has none. */
  SharedCache cache() {
    return cache;
  }

  boolean tracesRemotely() {
    return options.remote || (options.enabled && !options.audit && !options.failOn.isEmpty());
  }

  /** Whether every result must be one that Spinney saw made, wherever it can. */
  boolean isStrict() {
    return options.audit
        || (options.enabled && options.observedInputs && !options.failOn.isEmpty());
  }

  @Subscribe
  public void conclude(BuildCompleteEvent event) {
    if (hasConcluded) {
      return;
    }
    hasConcluded = true;
    Wire request = Keeper.request(KeeperRequest.Step.CLOSE);
    try {
      upToDate.addSettled(
          request, env.getOptions().getOptions(BuildRequestOptions.class).useActionCache);
      if (fetches != null) {
        fetches.addFinished(request);
      }
      console.close(keeper.ask(request).strings(KeeperReply.CLOSING));
    } catch (IOException e) {
      console.warn("this build's actions will run again: " + e.getMessage());
    }
  }

  /** A request with what every task needs. */
  Wire request(int task, List<String> words) {
    return new Wire()
        .number(StrategyRequest.TASK, task)
        .string(StrategyRequest.RELEASE, Installation.RELEASE)
        .strings(StrategyRequest.FLAGS, words)
        .string(StrategyRequest.BUILD_ID, buildId)
        .flag(StrategyRequest.AUDIT, options.audit);
  }

  /** The client's environment may hold secrets, so this is not for a request that is kept. */
  Wire requestWithEnvironment(int task, List<String> words) {
    Wire request = request(task, words);
    env.getClientEnv()
        .forEach((name, value) -> request.string(StrategyRequest.ENVIRONMENT, name + "=" + value));
    return request;
  }

  /** An Action with only its folders. The execroot has no name yet during fetches. */
  Wire placeholderAction() {
    return new Wire()
        .string(Action.WORKSPACE, env.getWorkspace().getPathString())
        .string(Action.OUTPUT_BASE, env.getOutputBase().getPathString());
  }

  List<String> flagsOf(Spawn spawn) throws IOException {
    beforeFirstAction();
    return withTracer(flags.of(spawn));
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

  void close() throws IOException, ReflectiveOperationException {
    try {
      if (fetches != null) {
        fetches.end();
      }
    } finally {
      dismissAll();
    }
  }

  private void dismissAll() {
    keeper.close();
    if (cache != null) {
      cache.close();
    }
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

  private synchronized void beforeFirstAction() throws IOException {
    if (!hasRunAction) {
      hasRunAction = true;
      flags.warnings().forEach(console::warn);
      removeKeptSandboxes(flags.sandboxBase());
    }
  }

  /** Those that decide where an action runs, and whether it can be traced there. */
  private String strategyFlags() {
    return env.getOptions().canonicalize().stream()
        .filter(option -> STRATEGY_FLAG.matcher(option).lookingAt())
        .collect(Collectors.joining(" "));
  }

  /** As with Bazel's own, what --sandbox_debug leaves lasts until the next build. */
  private static void removeKeptSandboxes(Path base) throws IOException {
    if (!base.isDirectory()) {
      return;
    }
    for (Path entry : base.getDirectoryEntries()) {
      if (entry.getBaseName().matches(KEPT_SANDBOX)) {
        entry.deleteTree();
      }
    }
  }
}
