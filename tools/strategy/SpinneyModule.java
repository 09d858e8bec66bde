package spinney;

import com.google.common.base.Strings;
import com.google.devtools.build.lib.buildtool.BuildRequest;
import com.google.devtools.build.lib.exec.ModuleActionContextRegistry;
import com.google.devtools.build.lib.exec.SpawnCache;
import com.google.devtools.build.lib.exec.SpawnRunner;
import com.google.devtools.build.lib.exec.SpawnStrategyRegistry;
import com.google.devtools.build.lib.remote.options.RemoteOptions;
import com.google.devtools.build.lib.runtime.BlazeModule;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.util.AbruptExitException;
import com.google.devtools.common.options.OptionsBase;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Gives Bazel the --spinney_* flags, and the strategy "spinney" for each build. */
public final class SpinneyModule extends BlazeModule {
  private static final String REMOTE = "remote";
  private static final String[] OWN_NAME = {Runner.NAME};

  /** Bazel's default strategies, and those of dynamic execution, name the sandbox in this way. */
  private static final String[] SANDBOX_NAMES = {Runner.NAME, "sandboxed"};

  /** An audit sees every action, whatever the user's --strategy lines say. */
  private static final String[] ALL_NAMES = {
    Runner.NAME,
    "docker",
    "dynamic",
    "dynamic_worker",
    "linux-sandbox",
    "local",
    "processwrapper-sandbox",
    REMOTE,
    "sandboxed",
    "standalone",
    "worker",
  };

  private Session session;

  public SpinneyModule() {}

  @Override
  public Iterable<Class<? extends OptionsBase>> getCommonCommandOptions() {
    return List.of(SpinneyOptions.class);
  }

  @Override
  public void beforeCommand(CommandEnvironment env) throws AbruptExitException {
    SpinneyOptions options = env.getOptions().getOptions(SpinneyOptions.class);
    if (options == null) {
      return; // the command line could not be parsed
    }
    try {
      if (Admission.admits(env, options)) {
        session = new Session(env, options);
        session.open();
      }
    } catch (IOException e) {
      throw Refusal.cannotRun("spinney: " + e.getMessage());
    } catch (ReflectiveOperationException | LinkageError e) {
      throw Refusal.because(e.toString());
    }
  }

  @Override
  public void registerActionContexts(
      ModuleActionContextRegistry.Builder registry, CommandEnvironment env, BuildRequest request)
      throws AbruptExitException {
    if (session == null) {
      UpToDate.loseTrack();
      return;
    }
    try {
      SpawnCache cache = OtherRunners.cacheIn(registry);
      session.beginExecution(cache);
      registry.register(SpawnCache.class, OtherRunners.watching(session, cache));
    } catch (IOException e) {
      throw Refusal.cannotRun("spinney: " + e.getMessage());
    } catch (ReflectiveOperationException | LinkageError e) {
      throw Refusal.because(e.toString());
    }
  }

  /** Of two strategies with one name, the later one counts. */
  @Override
  public void registerSpawnStrategies(
      SpawnStrategyRegistry.Builder registry, CommandEnvironment env) throws AbruptExitException {
    if (session == null) {
      return;
    }
    try {
      Runner runner = new Runner(session, session.isStrict() ? new Untraced(env, registry) : null);
      SpawnRunner remote = hasExecutor(env) ? Untraced.runnerOf(registry, REMOTE) : null;
      registry.registerStrategy(
          Releases.strategy(env, runner), names(session.options, remote != null));
      if (remote != null) {
        SpawnRunner watched = RemoteRunner.around(session, remote);
        registry.registerStrategy(Releases.strategy(env, watched), REMOTE);
      }
    } catch (ReflectiveOperationException | LinkageError e) {
      throw Refusal.because(e.toString());
    }
  }

  private static boolean hasExecutor(CommandEnvironment env) {
    return !Strings.isNullOrEmpty(env.getOptions().getOptions(RemoteOptions.class).remoteExecutor);
  }

  private static String[] names(SpinneyOptions options, boolean hasExecutor) {
    if (options.audit) {
      // Both branches of dynamic execution are traced, each by the strategy that it names.
      return Stream.of(ALL_NAMES)
          .filter(name -> !(hasExecutor && name.startsWith("dynamic")))
          .toArray(String[]::new);
    }
    return options.enabled ? SANDBOX_NAMES : OWN_NAME;
  }

  @Override
  public void afterCommand() throws AbruptExitException {
    try {
      if (session != null) {
        session.close();
      }
    } catch (IOException e) {
      throw Refusal.exit("spinney: cannot keep the records of fetches: " + e);
    } catch (ReflectiveOperationException | LinkageError e) {
      throw Refusal.because(e.toString());
    } finally {
      session = null;
    }
  }
}
