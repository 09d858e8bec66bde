package spinney;

import com.google.devtools.build.lib.actions.ActionLookupData;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.cache.ActionCache;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.util.AbruptExitException;
import com.google.devtools.build.skyframe.SkyKey;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import spinney.Schema.StrategyReply;
import spinney.Schema.StrategyRequest;
import spinney.Schema.UnmendedAction;

/**
 * Under --spinney_fail_on, makes Bazel run again each action whose last run would have failed it.
 * Bazel then decides which of them this build needs, and a new trace whether they are mended.
 */
final class Gate {
  private final Set<String> labels = new HashSet<>();
  private final Set<String> primaryOutputs = new HashSet<>();

  private Gate() {}

  /** Also finds a bad baseline or level before any action runs. */
  static Gate open(Session session) throws AbruptExitException {
    Gate gate = new Gate();
    SpinneyOptions options = session.options;
    if (options.audit || (options.failOn.isEmpty() && options.baseline.isEmpty())) {
      return gate;
    }
    try {
      gate.review(session);
      gate.makeBazelForget(session.env);
    } catch (IOException e) {
      throw Refusal.exit("spinney: " + e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // the build stops at its next step
    }
    return gate;
  }

  /** Whether no cache may answer for this spawn. */
  boolean mustRun(Spawn spawn) {
    return !primaryOutputs.isEmpty() && primaryOutputs.contains(primaryOutputOf(spawn));
  }

  static String primaryOutputOf(Spawn spawn) {
    var output = spawn.getResourceOwner().getPrimaryOutput();
    return output == null ? "" : output.getExecPathString();
  }

  private void review(Session session)
      throws IOException, InterruptedException, AbruptExitException {
    String level = session.options.failOn;
    List<String> flags = level.isEmpty() ? List.of() : List.of("--fail-on=" + level);
    Wire request =
        session
            .request(StrategyRequest.Task.REVIEW, flags)
            .message(StrategyRequest.ACTION, session.placeholderAction());
    Helper helper = new Helper(session);
    try {
      Fields reply = helper.ask(request);
      String failure = reply.string(StrategyReply.FAILURE);
      if (!failure.isEmpty()) {
        // A bad level gives the status that a bad value of any other action's flag does.
        boolean levelIsKnown = List.of("", "error", "warning").contains(level);
        throw levelIsKnown ? Refusal.exit(failure) : Refusal.cannotRun(failure);
      }
      for (Fields action : reply.messages(StrategyReply.UNMENDED)) {
        labels.add(action.string(UnmendedAction.LABEL));
        primaryOutputs.add(action.string(UnmendedAction.PRIMARY_OUTPUT));
      }
    } finally {
      helper.dismiss(0);
    }
  }

  /** A target's other actions are only checked against the action cache, which still has them. */
  private void makeBazelForget(CommandEnvironment env) throws IOException {
    if (labels.isEmpty()) {
      return;
    }
    ActionCache cache = env.getBlazeWorkspace().getOrLoadPersistentActionCache(env.getReporter());
    primaryOutputs.forEach(cache::remove);
    env.getSkyframeExecutor().getEvaluator().delete(this::isActionOfUnmendedTarget);
  }

  private boolean isActionOfUnmendedTarget(SkyKey key) {
    return key instanceof ActionLookupData action
        && labels.contains(String.valueOf(action.getLabel()));
  }
}
