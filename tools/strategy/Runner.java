package spinney;

import com.google.devtools.build.lib.actions.ExecException;
import com.google.devtools.build.lib.actions.ResourceManager.ResourceHandle;
import com.google.devtools.build.lib.actions.ResourceManager.ResourcePriority;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnMetrics;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.actions.SpawnResult.Status;
import com.google.devtools.build.lib.actions.Spawns;
import com.google.devtools.build.lib.actions.UserExecException;
import com.google.devtools.build.lib.exec.SpawnExecutingEvent;
import com.google.devtools.build.lib.exec.SpawnRunner;
import com.google.devtools.build.lib.exec.SpawnSchedulingEvent;
import com.google.devtools.build.lib.exec.local.LocalExecutionOptions;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.server.FailureDetails;
import com.google.devtools.build.lib.server.FailureDetails.FailureDetail;
import com.google.devtools.build.lib.server.FailureDetails.Sandbox;
import com.google.devtools.build.lib.server.FailureDetails.Spawn.Code;
import com.google.devtools.build.lib.util.io.FileOutErr;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Runs a spawn through the helper, and tells Bazel how it went. */
final class Runner implements SpawnRunner {
  static final String NAME = "spinney";

  /** The numbers of the helper's result, in order. Times are in milliseconds. */
  private static final int EXIT_CODE = 0, TIMED_OUT = 1, FAILED_BY_FINDINGS = 2, USER_TIME = 3;
  private static final int SYSTEM_TIME = 4, MEMORY_KIB = 5, BLOCKS_READ = 6, BLOCKS_WRITTEN = 7;
  private static final int SWITCHES = 8, STAGE_TIME = 9, RUN_TIME = 10, COLLECT_TIME = 11;

  private final CommandEnvironment env;
  private final Build build;
  private final int graceSeconds;

  Runner(CommandEnvironment env, Build build) {
    this.env = env;
    this.build = build;
    graceSeconds =
        Math.max(
            0, env.getOptions().getOptions(LocalExecutionOptions.class).localSigkillGraceSeconds);
  }

  @Override
  public String getName() {
    return NAME;
  }

  @Override
  public boolean canExec(Spawn spawn) {
    return Spawns.mayBeSandboxed(spawn);
  }

  @Override
  public boolean handlesCaching() {
    return false;
  }

  @Override
  @SuppressWarnings("try") // the resources are only held
  public SpawnResult exec(Spawn spawn, SpawnExecutionContext context)
      throws ExecException, InterruptedException {
    try {
      context.report(SpawnSchedulingEvent.create(NAME));
      context.prefetchInputsAndWait();
      ResourcePriority priority =
          context.speculating() ? ResourcePriority.DYNAMIC_STANDALONE : ResourcePriority.LOCAL;
      Instant queued = Instant.now();
      try (ResourceHandle resources =
          env.getLocalResourceManager()
              .acquireResources(spawn.getResourceOwner(), spawn.getLocalResources(), priority)) {
        context.report(SpawnExecutingEvent.create(NAME));
        Instant started = Instant.now();
        return result(context, run(spawn, context), queued, started);
      }
    } catch (ExecException | InterruptedException | RuntimeException e) {
      throw e;
    } catch (LinkageError e) {
      throw failure(Agent.unsupported(e.toString()));
    } catch (Exception e) { // by name, one of these would be a class that Bazel 9 lacks
      throw failure("spinney: " + (e.getMessage() == null ? e.getCause() : e.getMessage()));
    }
  }

  private long[] run(Spawn spawn, SpawnExecutionContext context) throws Exception {
    FileOutErr streams = context.getFileOutErr();
    List<String> flags = build.flagsOf(spawn);
    flags.add("--stdout=" + streams.getOutputPath());
    flags.add("--stderr=" + streams.getErrorPath());
    flags.add("--grace-seconds=" + graceSeconds);
    if (context.speculating()) {
      flags.add("--pause");
    }
    try (Helper helper = new Helper(graceSeconds)) {
      long[] numbers = hear(helper, helper.run(flags, Spec.encode(env, spawn, context)));
      if (context.speculating()) {
        // This throws if the other branch of dynamic execution was first.
        context.lockOutputFiles((int) numbers[EXIT_CODE], "", streams);
        numbers = hear(helper, helper.resume());
      }
      return numbers;
    }
  }

  /** Passes the helper's messages on. If it failed, its last words are the cause. */
  private long[] hear(Helper helper, Helper.Reply reply)
      throws ExecException, InterruptedException {
    List<Helper.Message> messages = reply.messages();
    String cause = null;
    if (reply.numbers() == null) {
      cause =
          messages.isEmpty()
              ? "spinney: the helper ended with status " + helper.exitStatus()
              : messages.removeLast().text();
    }
    messages.forEach(message -> build.say(message.kind(), message.text()));
    if (cause != null) {
      throw failure(cause);
    }
    return reply.numbers();
  }

  private SpawnResult result(
      SpawnExecutionContext context, long[] numbers, Instant queued, Instant started) {
    SpawnResult.Builder result =
        getSpawnResultBuilder(context)
            .setStartTime(started)
            .setWallTimeInMs((int) numbers[RUN_TIME])
            .setUserTimeInMs((int) numbers[USER_TIME])
            .setSystemTimeInMs((int) numbers[SYSTEM_TIME])
            .setMemoryInKb(numbers[MEMORY_KIB])
            .setNumBlockInputOperations(numbers[BLOCKS_READ])
            .setNumBlockOutputOperations(numbers[BLOCKS_WRITTEN])
            .setNumInvoluntaryContextSwitches(numbers[SWITCHES])
            .setSpawnMetrics(
                SpawnMetrics.Builder.forLocalExec()
                    .setQueueTimeInMs((int) Duration.between(queued, started).toMillis())
                    .setSetupTimeInMs((int) numbers[STAGE_TIME])
                    .setExecutionWallTimeInMs((int) numbers[RUN_TIME])
                    .setProcessOutputsTimeInMs((int) numbers[COLLECT_TIME])
                    .setTotalTimeInMs((int) Duration.between(queued, Instant.now()).toMillis())
                    .build());
    if (numbers[TIMED_OUT] != 0) {
      return failed(result, Status.TIMEOUT, Code.TIMEOUT, SpawnResult.POSIX_TIMEOUT_EXIT_CODE);
    }
    if (numbers[EXIT_CODE] == 0) {
      return result.setStatus(Status.SUCCESS).build();
    }
    if (numbers[FAILED_BY_FINDINGS] != 0) {
      result.setFailureMessage("the command succeeded, but --spinney_fail_on fails it");
    }
    return failed(result, Status.NON_ZERO_EXIT, Code.NON_ZERO_EXIT, (int) numbers[EXIT_CODE]);
  }

  /** Without a failure message, Bazel describes the command by itself. */
  private static SpawnResult failed(
      SpawnResult.Builder result, Status status, Code code, int exitCode) {
    return result
        .setStatus(status)
        .setExitCode(exitCode)
        .setFailureDetail(
            FailureDetail.newBuilder()
                .setMessage("the action failed in Spinney's sandbox")
                .setSpawn(
                    FailureDetails.Spawn.newBuilder().setCode(code).setSpawnExitCode(exitCode))
                .build())
        .build();
  }

  private static ExecException failure(String message) {
    return new UserExecException(
        FailureDetail.newBuilder()
            .setMessage(message)
            .setSandbox(Sandbox.newBuilder().setCode(Sandbox.Code.EXECUTION_IO_EXCEPTION))
            .build());
  }
}
