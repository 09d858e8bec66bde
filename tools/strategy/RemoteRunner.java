package spinney;

import com.google.devtools.build.lib.actions.ActionInput;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.actions.SpawnResult.Status;
import com.google.devtools.build.lib.exec.SpawnRunner;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import spinney.Schema.KeeperReply;
import spinney.Schema.KeeperRequest;

/**
 * Stands around Bazel's remote runner. It sends Spinney along with each spawn, and runs one without
 * it where that would do harm. The methods throw what a runner does, which differs by release.
 */
final class RemoteRunner {
  private static final String NO_START = "Spinney's program does not run on its worker";

  private final Session session;
  private final RemoteTraces traces;
  private final SpawnRunner remote;

  /** For each platform that has been tried, whether the program runs there. */
  private final Map<Object, Boolean> runsOn = new ConcurrentHashMap<>();

  private RemoteRunner(Session session, SpawnRunner remote) {
    this.session = session;
    this.traces = session.remote;
    this.remote = remote;
  }

  static SpawnRunner around(Session session, SpawnRunner remote) {
    RemoteRunner runner = new RemoteRunner(session, remote);
    View.Replacement exec =
        given -> runner.exec((Spawn) given[0], (SpawnExecutionContext) given[1]);
    return new View<>(SpawnRunner.class, remote).calling("exec", exec).make();
  }

  private SpawnResult exec(Spawn spawn, SpawnExecutionContext context) throws Exception {
    Ticket ticket = OtherRunners.admit(session, spawn, context, KeeperRequest.Runner.REMOTE);
    if (!session.tracesRemotely()) {
      SpawnResult result = traces.lookUp(spawn, context, ticket);
      if (result == null) {
        result = remote.exec(spawn, context);
        ticket.noteOther(result, false);
      }
      return result;
    }
    String obstacle = obstacleOf(spawn, ticket);
    if (!obstacle.isEmpty()) {
      return untraced(spawn, ticket, remote.exec(spawn, context), obstacle);
    }
    try {
      return trace(spawn, context, ticket);
    } catch (RemoteSpawn.FallsBack e) {
      SpawnResult result = (SpawnResult) Reflection.call(remote, "execLocally", spawn, context);
      // Spinney's own runner has had a ticket of its own.
      return Runner.NAME.equals(result.getRunnerName()) || result.isCacheHit()
          ? result
          : untraced(spawn, ticket, result, "the remote executor failed");
    }
  }

  private String obstacleOf(Spawn spawn, Ticket ticket) throws Exception {
    if (traces.program.input() == null) {
      return "this Spinney was built without static libraries";
    }
    return runsOn.getOrDefault(platformOf(spawn), true)
        ? ticket.plan.string(KeeperReply.OBSTACLE)
        : NO_START;
  }

  private SpawnResult trace(Spawn spawn, SpawnExecutionContext context, Ticket ticket)
      throws Exception {
    for (ActionInput output : spawn.getOutputFiles()) {
      // The gate adds its failure to a test's report.
      if (!session.options.failOn.isEmpty()
          && output.getExecPath().getBaseName().equals("test.xml")) {
        session.cache().download(output);
      }
    }
    RemoteSpawn traced = RemoteSpawn.tracing(traces.program.input(), spawn, context);
    RemoteTraces.Answer answer = traces.fetch(remote::exec, traced, ticket);
    SpawnResult result = answer.result();
    boolean hasTrace = answer.received().flag(KeeperReply.RECEIVED);
    if (hasTrace) {
      runsOn.put(platformOf(spawn), true);
    }
    String obstacle = hasTrace ? answer.received().string(KeeperReply.OBSTACLE) : NO_START;
    if (mayBeOurFault(result, hasTrace) && !obstacle.isEmpty()) {
      boolean hadFailed = result.status() != Status.SUCCESS;
      Untraced.removeResults(session.env, spawn, context);
      result = remote.exec(spawn, context);
      // If it fails either way, the traced run's Record stands.
      if (result.status() == Status.SUCCESS || !hadFailed) {
        runsOn.putIfAbsent(platformOf(spawn), false);
        return untraced(spawn, ticket, result, obstacle);
      }
    } else if (traced.digest != null) {
      context.setDigest(traced.digest);
    }
    if (result.status() == Status.TIMEOUT) {
      return untraced(spawn, ticket, result, "it timed out");
    }
    if (!hasTrace && result.status() != Status.SUCCESS && result.status() != Status.NON_ZERO_EXIT) {
      ticket.noteOther(result, false); // the executor failed, and Bazel says so
      return result;
    }
    if (!hasTrace) {
      return untraced(spawn, ticket, result, "no trace came back");
    }
    traces.listPackages(remote::exec, answer, spawn, context); // or else the trace gets a gap
    return traces.note(new RemoteTraces.Answer(result, answer.received()), context, ticket);
  }

  /**
   * An executor that cannot start a program reports an exit status, or an error of its own. A
   * setuid program that tracing left without its rights may even succeed, with another output.
   */
  private static boolean mayBeOurFault(SpawnResult result, boolean hasTrace) {
    return result.status() == Status.NON_ZERO_EXIT
        || result.status() == (hasTrace ? Status.SUCCESS : Status.EXECUTION_FAILED);
  }

  /** The reason reaches the audit's coverage through the execution log, in the runner's name. */
  private SpawnResult untraced(Spawn spawn, Ticket ticket, SpawnResult result, String reason)
      throws Exception {
    SpawnResult judged = Results.judged(result, ticket.noteOther(result, true));
    if (!session.options.audit) {
      session.console.warn(spawn.getTargetLabel() + " is untraced: " + reason, reason);
      return judged;
    }
    return Results.renamed(judged, result.getRunnerName() + ": " + reason);
  }

  private static Object platformOf(Spawn spawn) {
    return Map.entry(
        String.valueOf(spawn.getExecutionPlatformLabel()), spawn.getCombinedExecProperties());
  }
}
