package spinney;

import com.google.common.collect.ImmutableList;
import com.google.devtools.build.lib.actions.ActionInput;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.actions.Spawns;
import com.google.devtools.build.lib.exec.AbstractSpawnStrategy;
import com.google.devtools.build.lib.exec.SpawnRunner;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import com.google.devtools.build.lib.exec.SpawnStrategyRegistry;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.util.AbruptExitException;
import com.google.devtools.build.lib.vfs.Path;
import java.io.IOException;
import spinney.Schema.StrategyReply;

/**
 * Bazel's own runners "local" and "worker", whose actions Spinney takes. They get back an action
 * that cannot run traced. The methods throw what a runner does, which differs between releases.
 */
final class Untraced {
  private static final ImmutableList<String> DO_NOTHING = ImmutableList.of("/bin/sh", "-c", ":");

  private final CommandEnvironment env;
  private final SpawnRunner local;
  private final SpawnRunner worker;

  /** Must come before Spinney takes the runners' names. */
  Untraced(CommandEnvironment env, SpawnStrategyRegistry.Builder registry)
      throws AbruptExitException {
    this.env = env;
    local = runnerOf(registry, "local");
    worker = runnerOf(registry, "worker");
  }

  /** Has Bazel make the runfiles trees and param files that a spawn needs in the execroot. */
  void prepareExecRoot(Spawn spawn, SpawnExecutionContext context) throws Exception {
    local.exec(new View<>(Spawn.class, spawn).giving("getArguments", DO_NOTHING).make(), context);
  }

  /** The reason reaches the audit's coverage through the execution log, in the runner's name. */
  SpawnResult retry(Spawn spawn, SpawnExecutionContext context, Fields reply) throws Exception {
    removeResults(env, spawn, context);
    SpawnRunner runner = Spawns.supportsWorkers(spawn) && worker.canExec(spawn) ? worker : local;
    SpawnResult result = runner.exec(spawn, context);

    boolean compared = reply.integer(StrategyReply.RETRY) == StrategyReply.Retry.TO_COMPARE;
    if (compared && result.status() != SpawnResult.Status.SUCCESS) {
      // It fails either way, so the traced run's Record stands.
      return Results.renamed(result, Runner.NAME);
    }
    String name = result.getRunnerName() + ": " + reply.string(StrategyReply.RETRY_REASON);
    return Results.renamed(result, name);
  }

  static void removeResults(CommandEnvironment env, Spawn spawn, SpawnExecutionContext context)
      throws IOException {
    for (ActionInput output : spawn.getOutputFiles()) {
      Path path = env.getExecRoot().getRelative(output.getExecPath());
      if (Spec.isTree(output)) {
        path.deleteTreesBelow();
      } else {
        path.deleteTree();
      }
    }
    context.getFileOutErr().clearOut();
    context.getFileOutErr().clearErr();
  }

  static SpawnRunner runnerOf(SpawnStrategyRegistry.Builder registry, String name)
      throws AbruptExitException {
    return ((AbstractSpawnStrategy) registry.toStrategy(name, "Spinney")).getSpawnRunner();
  }
}
