package spinney;

import com.google.devtools.build.lib.exec.SpawnStrategyRegistry;
import com.google.devtools.build.lib.runtime.BlazeModule;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.util.AbruptExitException;
import com.google.devtools.common.options.OptionsBase;
import java.io.IOException;
import java.util.List;

/** Gives Bazel the --spinney_* flags, and the strategy "spinney" for each build. */
public final class SpinneyModule extends BlazeModule {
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
    "remote",
    "sandboxed",
    "standalone",
    "worker",
  };

  private Session session;
  private Fetches fetches;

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
      if (!Admission.admits(env, options)) {
        return;
      }
      session = new Session(env, options);
      if (options.audit) {
        fetches = Fetches.begin(session);
      }
    } catch (IOException e) {
      throw Refusal.exit("spinney: cannot trace fetches: " + e);
    } catch (ReflectiveOperationException | LinkageError e) {
      throw Refusal.because(e.toString());
    }
  }

  @Override
  public void registerSpawnStrategies(
      SpawnStrategyRegistry.Builder registry, CommandEnvironment env) throws AbruptExitException {
    if (session == null) {
      return;
    }
    try {
      Untraced untraced = session.options.audit ? new Untraced(env, registry) : null;
      Runner runner = new Runner(session, Gate.open(session), untraced);
      // Of two strategies with one name, the later one counts.
      registry.registerStrategy(Releases.strategy(env, runner), names(session.options));
    } catch (ReflectiveOperationException | LinkageError e) {
      throw Refusal.because(e.toString());
    }
  }

  private static String[] names(SpinneyOptions options) {
    if (options.audit) {
      return ALL_NAMES;
    }
    return options.enabled ? SANDBOX_NAMES : OWN_NAME;
  }

  @Override
  public void afterCommand() throws AbruptExitException {
    try {
      if (fetches != null) {
        fetches.end();
      }
    } catch (IOException e) {
      throw Refusal.exit("spinney: cannot keep the records of fetches: " + e);
    } catch (ReflectiveOperationException | LinkageError e) {
      throw Refusal.because(e.toString());
    } finally {
      if (session != null) {
        session.close();
      }
      session = null;
      fetches = null;
    }
  }
}
