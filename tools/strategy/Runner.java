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
import com.google.devtools.build.lib.server.FailureDetails.FailureDetail;
import com.google.devtools.build.lib.server.FailureDetails.Sandbox;
import com.google.devtools.build.lib.util.io.FileOutErr;
import java.time.Instant;
import spinney.Schema.StrategyReply;
import spinney.Schema.StrategyRequest;
import spinney.Schema.StrategyRequest.Task;
import spinney.Schema.StrategyResult;

/** Runs a spawn through the helper, and tells Bazel how it went. */
final class Runner implements SpawnRunner {
  static final String NAME = "spinney";

  private final Session session;
  private final CommandEnvironment env;
  private final Gate gate;
  private final Untraced untraced;
  private final int graceSeconds;
  private final boolean reuseForests;

  /** Bazel asks canExec, then on the same thread handlesCaching, which is not told the spawn. */
  private final ThreadLocal<Boolean> mustRun = ThreadLocal.withInitial(() -> false);

  /** `untraced` is null except in an audit. */
  Runner(Session session, Gate gate, Untraced untraced) {
    this.session = session;
    this.env = session.env;
    this.gate = gate;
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
    mustRun.set(gate.mustRun(spawn));
    return untraced != null || Spawns.mayBeSandboxed(spawn);
  }

  /** Bazel looks in no cache for a runner that says yes. */
  @Override
  public boolean handlesCaching() {
    return mustRun.get();
  }

  @Override
  public SpawnResult exec(Spawn spawn, SpawnExecutionContext context)
      throws ExecException, InterruptedException {
    try {
      return schedule(spawn, context);
    } catch (ExecException | InterruptedException | RuntimeException e) {
      throw e;
    } catch (LinkageError e) {
      throw failure(Agent.unsupported(e.toString()));
    } catch (Exception e) { // by name, one of these would be a class that Bazel 9 lacks
      throw failure("spinney: " + (e.getMessage() == null ? e.getCause() : e.getMessage()));
    }
  }

  @SuppressWarnings("try") // the resources are only held
  private SpawnResult schedule(Spawn spawn, SpawnExecutionContext context) throws Exception {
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
      reply = run(spawn, context);
    }

    if (reply.integer(StrategyReply.RETRY) != StrategyReply.Retry.NEVER) {
      return untraced.retry(spawn, context, reply);
    }
    if (hasFailed(reply)) {
      throw failure(reply.string(StrategyReply.FAILURE));
    }
    Fields result = reply.message(StrategyReply.RESULT);
    session.console.countAction(result.flag(StrategyResult.TRACED));
    return Results.of(getSpawnResultBuilder(context), result, queued, started);
  }

  private Fields run(Spawn spawn, SpawnExecutionContext context) throws Exception {
    FileOutErr streams = context.getFileOutErr();
    int task = Spawns.mayBeSandboxed(spawn) ? Task.SANDBOXED : Task.UNSANDBOXED;
    Wire request =
        session
            .request(task, session.flagsOf(spawn))
            .string(StrategyRequest.STDOUT_FILE, streams.getOutputPath().getPathString())
            .string(StrategyRequest.STDERR_FILE, streams.getErrorPath().getPathString())
            .number(StrategyRequest.GRACE_SECONDS, graceSeconds)
            .flag(StrategyRequest.REUSE_FORESTS, reuseForests)
            .flag(StrategyRequest.PAUSE, context.speculating())
            .string(StrategyRequest.PRIMARY_OUTPUT, Gate.primaryOutputOf(spawn));
    Helper helper = session.takeHelper();
    boolean reusable = false;
    try {
      Spec.encode(env, spawn, context, helper.sentInputs, request);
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
    return new UserExecException(
        FailureDetail.newBuilder()
            .setMessage(message)
            .setSandbox(Sandbox.newBuilder().setCode(Sandbox.Code.EXECUTION_IO_EXCEPTION))
            .build());
  }
}
