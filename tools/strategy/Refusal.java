package spinney;

import com.google.devtools.build.lib.runtime.BlazeModule;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.server.FailureDetails.ExecutionOptions;
import com.google.devtools.build.lib.server.FailureDetails.FailureDetail;
import com.google.devtools.build.lib.server.FailureDetails.Sandbox;
import com.google.devtools.build.lib.util.AbruptExitException;
import com.google.devtools.build.lib.util.DetailedExitCode;
import com.google.devtools.common.options.OptionsBase;
import java.util.List;

/** For a Bazel that the strategy does not know: builds fail with the way out, the rest works. */
public final class Refusal extends BlazeModule {
  static final List<String> BUILDS = List.of("build", "test", "run", "coverage", "mobile-install");

  /** The agent sets these two before Bazel makes its modules. */
  static String cause;

  static boolean flagsWork;

  public Refusal() {}

  static AbruptExitException because(String cause) {
    return exit(Agent.unsupported(cause));
  }

  /** Ends a command as a bad flag would. */
  static AbruptExitException exit(String message) {
    return new AbruptExitException(
        DetailedExitCode.of(
            FailureDetail.newBuilder()
                .setMessage(message)
                .setExecutionOptions(
                    ExecutionOptions.newBuilder().setCode(ExecutionOptions.Code.INVALID_STRATEGY))
                .build()));
  }

  /** Ends a command with 36, as it ends when Spinney cannot run an action. */
  static AbruptExitException cannotRun(String message) {
    return new AbruptExitException(DetailedExitCode.of(sandboxFailure(message)));
  }

  static FailureDetail sandboxFailure(String message) {
    return FailureDetail.newBuilder()
        .setMessage(message)
        .setSandbox(Sandbox.newBuilder().setCode(Sandbox.Code.EXECUTION_IO_EXCEPTION))
        .build();
  }

  /** Commands such as `info` inherit the .bazelrc's build lines, and so must know the flags. */
  @Override
  public Iterable<Class<? extends OptionsBase>> getCommonCommandOptions() {
    return flagsWork ? List.of(SpinneyOptions.class) : List.of();
  }

  @Override
  public void beforeCommand(CommandEnvironment env) throws AbruptExitException {
    if (BUILDS.contains(env.getCommandName())) {
      throw because(cause);
    }
  }
}
