package spinney;

import com.google.devtools.build.lib.exec.SpawnStrategyRegistry;
import com.google.devtools.build.lib.runtime.BlazeModule;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.server.FailureDetails.ExecutionOptions;
import com.google.devtools.build.lib.server.FailureDetails.FailureDetail;
import com.google.devtools.build.lib.util.AbruptExitException;
import com.google.devtools.build.lib.util.DetailedExitCode;
import com.google.devtools.common.options.OptionsBase;
import java.util.List;

/** Gives Bazel the --spinney_* flags, and the strategy "spinney" for each build. */
public final class SpinneyModule extends BlazeModule {
  private static final String[] NAMES = {Runner.NAME};
  private static final String[] AUDIT_NAMES = {
    Runner.NAME, "sandboxed", "linux-sandbox", "processwrapper-sandbox"
  };

  private Build build;

  public SpinneyModule() {}

  @Override
  public Iterable<Class<? extends OptionsBase>> getCommonCommandOptions() {
    return List.of(SpinneyOptions.class);
  }

  @Override
  public void registerSpawnStrategies(
      SpawnStrategyRegistry.Builder registry, CommandEnvironment env) throws AbruptExitException {
    afterCommand();
    try {
      build = new Build(env);
      // Of two strategies with one name, the later one counts.
      registry.registerStrategy(
          Releases.strategy(env, new Runner(env, build)), build.isAudit() ? AUDIT_NAMES : NAMES);
    } catch (ReflectiveOperationException | LinkageError e) {
      throw new AbruptExitException(
          DetailedExitCode.of(
              FailureDetail.newBuilder()
                  .setMessage(Agent.unsupported(e.toString()))
                  .setExecutionOptions(
                      ExecutionOptions.newBuilder()
                          .setCode(ExecutionOptions.Code.INVALID_STRATEGY))
                  .build()));
    }
  }

  @Override
  public void afterCommand() {
    if (build != null) {
      build.close();
      build = null;
    }
  }
}
