package spinney;

import com.google.devtools.build.lib.actions.ExecException;
import com.google.devtools.build.lib.actions.ResourceManager.ResourceHandle;
import com.google.devtools.build.lib.actions.ResourceManager.ResourcePriority;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.actions.Spawns;
import com.google.devtools.build.lib.actions.UserExecException;
import com.google.devtools.build.lib.exec.SpawnExecutingEvent;
import com.google.devtools.build.lib.exec.SpawnRunner;
import com.google.devtools.build.lib.exec.SpawnSchedulingEvent;
import com.google.devtools.build.lib.exec.local.LocalExecutionOptions;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.sandbox.SandboxOptions;
import com.google.devtools.build.lib.util.io.FileOutErr;
import java.time.Instant;
import spinney.Schema.KeeperReply;
import spinney.Schema.KeeperRequest;
import spinney.Schema.StrategyReply;
import spinney.Schema.StrategyRequest;
import spinney.Schema.StrategyResult;

/** Runs a spawn through the helper, and tells Bazel how it went. */
final class Runner implements SpawnRunner {
  static final String NAME = "spinney";

  private final Session session;
  private final CommandEnvironment env;
  private final Untraced untraced;
  private final int graceSeconds;
  private final boolean reuseForests;

  /** `untraced` is null unless Spinney also takes the actions that may not be sandboxed. */
  Runner(Session session, Untraced untraced) {
    this.session = session;
    this.env = session.env;
    this.untraced = untraced;
    LocalExecutionOptions local = env.getOptions().getOptions(LocalExecutionOptions.class);
    graceSeconds = Math.max(0, local.localSigkillGraceSeconds);
    reuseForests = env.getOptions().getOptions(SandboxOptions.class).reuseSandboxDirectories;
  }

  @Override
  public String getName() {
    return NAME;
  }

  @Override
  public boolean canExec(Spawn spawn) {
    return untraced != null || Spawns.mayBeSandboxed(spawn);
  }

  /** Bazel then looks in no cache, and the Ticket does. */
  @Override
  public boolean handlesCaching() {
    return true;
  }

  @Override
  public SpawnResult exec(Spawn spawn, SpawnExecutionContext context)
      throws ExecException, InterruptedException {
    try {
      Ticket ticket = new Ticket(session, spawn, context, KeeperRequest.Runner.SPINNEY);
      SpawnResult cached = ticket.lookUp();
      return cached != null ? cached : schedule(spawn, context, ticket);
    } catch (ExecException | InterruptedException | RuntimeException e) {
      throw e;
    } catch (LinkageError e) {
      throw failure(Agent.unsupported(e.toString()));
    } catch (Exception e) { // by name, one of these would be a class that Bazel 9 lacks
      throw failure("spinney: " + (e.getMessage() == null ? e.getCause() : e.getMessage()));
    }
  }

  @SuppressWarnings("try") // the resources are only held
  private SpawnResult schedule(Spawn spawn, SpawnExecutionContext context, Ticket ticket)
      throws Exception {
    context.report(SpawnSchedulingEvent.create(NAME));
    // Only with a cache or a remote executor can an input be absent from the disk, and then the
    // action has a file system of its own. Prefetching sorts all inputs even if it has no work.
    if (context.getActionFileSystem() != null) {
      context.prefetchInputsAndWait();
    }
    if (!Spawns.mayBeSandboxed(spawn)) {
      untraced.prepareExecRoot(spawn, context);
    }
    ResourcePriority priority =
        context.speculating() ? ResourcePriority.DYNAMIC_STANDALONE : ResourcePriority.LOCAL;
    Instant queued = Instant.now();
    Instant started;
    Fields reply;
    try (ResourceHandle resources =
        env.getLocalResourceManager()
            .acquireResources(spawn.getResourceOwner(), spawn.getLocalResources(), priority)) {
      context.report(SpawnExecutingEvent.create(NAME));
      started = Instant.now();
      reply = run(spawn, context, ticket);
    }

    if (reply.integer(StrategyReply.RETRY) != StrategyReply.Retry.NEVER) {
      return handBack(spawn, context, ticket, reply);
    }
    if (hasFailed(reply)) {
      throw failure(reply.string(StrategyReply.FAILURE));
    }
    Fields ran = reply.message(StrategyReply.RESULT);
    session.console.countAction(ran.flag(StrategyResult.TRACED));
    Fields noted = ticket.noteRun(reply);
    String refusal = noted.string(KeeperReply.REFUSAL);
    SpawnResult result = Results.of(getSpawnResultBuilder(context), ran, refusal, queued, started);
    ticket.store(noted, result);
    return result;
  }

  private SpawnResult handBack(
      Spawn spawn, SpawnExecutionContext context, Ticket ticket, Fields reply) throws Exception {
    SpawnResult result = untraced.retry(spawn, context, reply);
    if (NAME.equals(result.getRunnerName())) {
      ticket.noteRun(reply);
      return result;
    }
    Fields noted = ticket.noteOther(result, true);
    if (!noted.string(KeeperReply.REFUSAL).isEmpty()) {
      throw Results.refusal(noted.string(KeeperReply.REFUSAL));
    }
    ticket.store(noted, result);
    return result;
  }

  private Fields run(Spawn spawn, SpawnExecutionContext context, Ticket ticket) throws Exception {
    FileOutErr streams = context.getFileOutErr();
    Wire request =
        session
            .requestWithEnvironment(ticket.spec.task(), session.flagsOf(spawn))
            .string(StrategyRequest.STDOUT_FILE, streams.getOutputPath().getPathString())
            .string(StrategyRequest.STDERR_FILE, streams.getErrorPath().getPathString())
            .number(StrategyRequest.GRACE_SECONDS, graceSeconds)
            .flag(StrategyRequest.REUSE_FORESTS, reuseForests)
            .flag(StrategyRequest.PAUSE, context.speculating())
            .number(StrategyRequest.ATTEMPT, ticket.plan.number(KeeperReply.ATTEMPT))
            .flag(StrategyRequest.KEY_ON_READS, ticket.plan.flag(KeeperReply.KEY_ON_READS));
    Helper helper = session.takeHelper();
    boolean reusable = false;
    try {
      ticket.spec.addTo(request, helper.sentInputs);
      ticket.spec.writeParameterFiles();
      Fields reply = helper.ask(request);
      if (context.speculating() && !hasFailed(reply)) {
        // This throws if the other branch of dynamic execution was first.
        int exitCode = reply.message(StrategyReply.RESULT).integer(StrategyResult.EXIT_CODE);
        context.lockOutputFiles(exitCode, "", streams);
        reply = helper.resume();
      }
      reusable = !hasFailed(reply);
      return reply;
    } finally {
      if (reusable) {
        session.giveBack(helper);
      } else {
        helper.dismiss(graceSeconds);
      }
    }
  }

  private static boolean hasFailed(Fields reply) {
    return !reply.string(StrategyReply.FAILURE).isEmpty();
  }

  private static ExecException failure(String message) {
    return new UserExecException(Refusal.sandboxFailure(message));
  }
}
