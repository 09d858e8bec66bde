package spinney;

import com.google.devtools.build.lib.actions.ExecException;
import com.google.devtools.build.lib.actions.SpawnMetrics;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.actions.SpawnResult.Status;
import com.google.devtools.build.lib.actions.UserExecException;
import com.google.devtools.build.lib.server.FailureDetails;
import com.google.devtools.build.lib.server.FailureDetails.FailureDetail;
import com.google.devtools.build.lib.server.FailureDetails.Spawn.Code;
import java.time.Duration;
import java.time.Instant;
import spinney.Schema.KeeperReply;
import spinney.Schema.StrategyResult;
import spinney.Schema.Timings;
import spinney.Schema.Usage;

/** Translates the helper's StrategyResult into Bazel's SpawnResult. */
final class Results {
  /** As JOB_FAIL_ON_MET. */
  private static final int GATE_STATUS = 123;

  private Results() {}

  /** Fails an action that the gate does not let run, as a failure of the action itself would. */
  static ExecException refusal(String message) {
    return new UserExecException(detail(message, Code.NON_ZERO_EXIT, GATE_STATUS));
  }

  /** `refusal` is the gate's, or empty. */
  static SpawnResult of(
      SpawnResult.Builder builder, Fields result, String refusal, Instant queued, Instant started) {
    addUsage(builder, result.message(StrategyResult.USAGE));
    addTimings(builder, result.message(StrategyResult.TIMINGS), queued, started);
    if (result.flag(StrategyResult.TIMED_OUT)) {
      return failed(builder, Status.TIMEOUT, Code.TIMEOUT, SpawnResult.POSIX_TIMEOUT_EXIT_CODE);
    }
    if (!refusal.isEmpty()) {
      builder.setFailureMessage(refusal); // without one, Bazel describes the command by itself
    }
    int exitCode = refusal.isEmpty() ? result.integer(StrategyResult.EXIT_CODE) : GATE_STATUS;
    if (exitCode == 0) {
      return builder.setStatus(Status.SUCCESS).build();
    }
    return failed(builder, Status.NON_ZERO_EXIT, Code.NON_ZERO_EXIT, exitCode);
  }

  /** Another runner's result, as the reply to its NOTE leaves it. */
  static SpawnResult judged(SpawnResult result, Fields noted) {
    String refusal = noted.string(KeeperReply.REFUSAL);
    if (refusal.isEmpty()) {
      return result;
    }
    SpawnResult.Builder builder =
        new SpawnResult.Builder()
            .setRunnerName(result.getRunnerName())
            .setDigest(result.getDigest())
            .setCacheHit(result.isCacheHit())
            .setRemote(result.wasRemote())
            .setStartTime(result.getStartTime())
            .setWallTimeInMs(result.getWallTimeInMs())
            .setSpawnMetrics(result.getMetrics())
            .setFailureMessage(refusal);
    return failed(builder, Status.NON_ZERO_EXIT, Code.NON_ZERO_EXIT, GATE_STATUS);
  }

  static SpawnResult renamed(SpawnResult result, String runner) {
    return new View<>(SpawnResult.class, result).giving("getRunnerName", runner).make();
  }

  private static void addUsage(SpawnResult.Builder builder, Fields usage) {
    builder
        .setUserTimeInMs(millis(usage, Usage.USER_MICROS))
        .setSystemTimeInMs(millis(usage, Usage.SYSTEM_MICROS))
        .setMemoryInKb(usage.number(Usage.MAX_RESIDENT_KIB))
        .setNumBlockInputOperations(usage.number(Usage.BLOCKS_READ))
        .setNumBlockOutputOperations(usage.number(Usage.BLOCKS_WRITTEN))
        .setNumInvoluntaryContextSwitches(usage.number(Usage.INVOLUNTARY_SWITCHES));
  }

  private static void addTimings(
      SpawnResult.Builder builder, Fields timings, Instant queued, Instant started) {
    builder
        .setStartTime(started)
        .setWallTimeInMs(millis(timings, Timings.RUN_MICROS))
        .setSpawnMetrics(
            SpawnMetrics.Builder.forLocalExec()
                .setQueueTimeInMs((int) Duration.between(queued, started).toMillis())
                .setSetupTimeInMs(millis(timings, Timings.STAGE_MICROS))
                .setExecutionWallTimeInMs(millis(timings, Timings.RUN_MICROS))
                .setProcessOutputsTimeInMs(millis(timings, Timings.COLLECT_MICROS))
                .setTotalTimeInMs((int) Duration.between(queued, Instant.now()).toMillis())
                .build());
  }

  private static int millis(Fields message, int microsField) {
    return (int) (message.number(microsField) / 1000);
  }

  private static SpawnResult failed(
      SpawnResult.Builder builder, Status status, Code code, int exitCode) {
    return builder
        .setStatus(status)
        .setExitCode(exitCode)
        .setFailureDetail(detail("the action failed in Spinney's sandbox", code, exitCode))
        .build();
  }

  private static FailureDetail detail(String message, Code code, int exitCode) {
    var spawn = FailureDetails.Spawn.newBuilder().setCode(code).setSpawnExitCode(exitCode);
    return FailureDetail.newBuilder().setMessage(message).setSpawn(spawn).build();
  }
}
