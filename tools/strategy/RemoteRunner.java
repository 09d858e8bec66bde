package spinney;

import com.google.devtools.build.lib.actions.ActionInput;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.actions.SpawnResult.Status;
import com.google.devtools.build.lib.exec.SpawnRunner;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import com.google.devtools.build.lib.util.io.FileOutErr;
import com.google.devtools.build.lib.vfs.FileSystemUtils;
import com.google.devtools.build.lib.vfs.Path;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import spinney.Schema.KeeperReply;
import spinney.Schema.KeeperRequest;

/**
 * Stands around Bazel's remote runner. It sends Spinney along with each spawn, and hands the trace
 * that comes back to the keeper. The methods throw what a runner does, which differs by release.
 */
final class RemoteRunner {
  private static final String NO_START = "Spinney's program does not run on its worker";

  private final Session session;
  private final SpawnRunner remote;

  /** Decides which outputs Build without the Bytes downloads. */
  private final Object downloads;

  /** For each platform that has been tried, whether the program runs there. */
  private final Map<Object, Boolean> runsOn = new ConcurrentHashMap<>();

  /** The lists of packages that this build has asked for. */
  private final Set<String> listed = new HashSet<>();

  private RemoteRunner(Session session, SpawnRunner remote) throws ReflectiveOperationException {
    this.session = session;
    this.remote = remote;
    downloads = Reflection.field(Reflection.field(remote, "remoteExecutionService"), "remoteOutputChecker");
  }

  static SpawnRunner around(Session session, SpawnRunner remote) throws ReflectiveOperationException {
    RemoteRunner runner = new RemoteRunner(session, remote);
    Reflection.Replacement exec = given -> runner.exec((Spawn) given[0], (SpawnExecutionContext) given[1]);
    return Reflection.replacing(SpawnRunner.class, remote, Map.of("exec", exec));
  }

  private SpawnResult exec(Spawn spawn, SpawnExecutionContext context) throws Exception {
    ActionInput program = session.tracesRemotely() ? session.remote().input() : null;
    if (program == null) {
      if (session.tracesRemotely()) {
        session.console.warn("remote actions are not traced, since this Spinney has no static program");
      }
      Ticket ticket = OtherRunners.admit(session, spawn, context, KeeperRequest.Runner.OTHER);
      SpawnResult result = remote.exec(spawn, context);
      ticket.noteOther(result, false);
      return result;
    }
    Ticket ticket = OtherRunners.admit(session, spawn, context, KeeperRequest.Runner.REMOTE);
    String obstacle = ticket.plan.string(KeeperReply.OBSTACLE);
    if (obstacle.isEmpty() && !runsOn.getOrDefault(platformOf(spawn), true)) {
      obstacle = NO_START;
    }
    if (!obstacle.isEmpty()) {
      return untraced(spawn, ticket, remote.exec(spawn, context), obstacle);
    }
    try {
      return trace(program, spawn, context, ticket);
    } catch (RemoteSpawn.FallsBack e) {
      SpawnResult result = (SpawnResult) Reflection.call(remote, "execLocally", spawn, context);
      // Spinney's own runner has had a ticket of its own.
      return Runner.NAME.equals(result.getRunnerName()) || result.isCacheHit()
          ? result
          : untraced(spawn, ticket, result, "the remote executor failed");
    }
  }

  private SpawnResult trace(ActionInput program, Spawn spawn, SpawnExecutionContext context, Ticket ticket)
      throws Exception {
    RemoteSpawn traced = RemoteSpawn.tracing(program, spawn, context);
    for (ActionInput output : spawn.getOutputFiles()) {
      // The gate adds its failure to a test's report.
      if (!session.options.failOn.isEmpty() && output.getExecPath().getBaseName().equals("test.xml")) {
        Reflection.call(downloads, "addOutputToDownload", output);
      }
    }
    Path answer = prepare(traced);
    SpawnResult result = remote.exec(traced.spawn, traced.context);
    Fields received = ticket.receive(answer, context.getFileOutErr());
    remove(answer);

    boolean hasTrace = received.flag(KeeperReply.RECEIVED);
    if (hasTrace) {
      runsOn.put(platformOf(spawn), true);
    }
    String obstacle = hasTrace ? received.string(KeeperReply.OBSTACLE) : NO_START;
    if (mayBeOurFault(result, hasTrace) && !obstacle.isEmpty()) {
      Untraced.removeResults(session.env, spawn, context);
      result = remote.exec(spawn, context);
      if (result.status() == Status.SUCCESS) {
        runsOn.putIfAbsent(platformOf(spawn), false);
        return untraced(spawn, ticket, result, obstacle);
      }
    } else if (traced.digest != null) {
      context.setDigest(traced.digest);
    }
    if (result.status() == Status.TIMEOUT) {
      return untraced(spawn, ticket, result, "it timed out");
    }
    if (!hasTrace) {
      return untraced(spawn, ticket, result, "no trace came back");
    }

    listPackages(program, spawn, context, received.string(KeeperReply.PACKAGES_FILE));
    if (received.flag(KeeperReply.WANTS_INPUTS)) {
      fetchInputs(context);
    }
    result = judged(result, ticket.noteOther(result, false));
    session.console.countRemoteAction(result, !received.flag(KeeperReply.HAS_GAPS));
    return result;
  }

  /** An executor that cannot start a program reports an exit status, or an error of its own. */
  private static boolean mayBeOurFault(SpawnResult result, boolean hasTrace) {
    return result.status() == Status.NON_ZERO_EXIT
        || (result.status() == Status.EXECUTION_FAILED && !hasTrace);
  }

  /** The reason reaches the audit's coverage through the execution log, in the runner's name. */
  private SpawnResult untraced(Spawn spawn, Ticket ticket, SpawnResult result, String reason)
      throws Exception {
    SpawnResult judged = judged(result, ticket.noteOther(result, true));
    if (!session.options.audit) {
      session.console.warn(spawn.getTargetLabel() + " is untraced: " + reason, reason);
      return judged;
    }
    return Reflection.overriding(
        SpawnResult.class, judged, "getRunnerName", result.getRunnerName() + ": " + reason);
  }

  private static SpawnResult judged(SpawnResult result, Fields noted) {
    String refusal = noted.string(KeeperReply.REFUSAL);
    return refusal.isEmpty() ? result : Results.refused(result, refusal);
  }

  /** If this fails, the keeper finds no list, and the traces of that platform have a gap. */
  private synchronized void listPackages(
      ActionInput program, Spawn spawn, SpawnExecutionContext context, String wanted) throws Exception {
    if (wanted.isEmpty() || listed.contains(wanted)) {
      return;
    }
    Path file = session.env.getOutputBase().getRelative(wanted);
    FileOutErr streams = context.getFileOutErr().childOutErr();
    RemoteSpawn listing = RemoteSpawn.listingPackages(program, spawn, context, file.getBaseName(), streams);
    try {
      Path answer = prepare(listing);
      remote.exec(listing.spawn, listing.context);
      file.getParentDirectory().createDirectoryAndParents();
      FileSystemUtils.moveFile(answer, file);
    } catch (IOException | RemoteSpawn.FallsBack e) {
      session.console.warn("a remote worker's packages could not be listed");
    } finally {
      streams.clearOut();
      streams.clearErr();
    }
    listed.add(wanted);
  }

  /** An experiment says so if it lacks one. */
  private static void fetchInputs(SpawnExecutionContext context) throws Exception {
    try {
      context.prefetchInputsAndWait();
    } catch (IOException e) {
      // The action's own failure is the one to tell.
    }
  }

  /** Returns where the answer will be. An earlier one must not be taken for it. */
  private Path prepare(RemoteSpawn spawn) throws Exception {
    Path answer = session.env.getExecRoot().getRelative(spawn.answer.getExecPath());
    answer.delete();
    Reflection.call(downloads, "addOutputToDownload", spawn.answer);
    return answer;
  }

  private static void remove(Path answer) throws IOException {
    answer.delete();
    Path folder = answer.getParentDirectory();
    if (!folder.getBaseName().equals(RemoteProgram.FOLDER.getBaseName())) {
      folder.delete();
    }
  }

  private static Object platformOf(Spawn spawn) {
    return Map.entry(String.valueOf(spawn.getExecutionPlatformLabel()), spawn.getCombinedExecProperties());
  }
}
