package spinney;

import com.google.common.eventbus.AllowConcurrentEvents;
import com.google.common.eventbus.Subscribe;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.devtools.build.lib.actions.ActionCompletionEvent;
import com.google.devtools.build.lib.actions.ActionLookupData;
import com.google.devtools.build.lib.actions.Artifact;
import com.google.devtools.build.lib.actions.cache.ActionCache;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.skyframe.ActionExecutionValue;
import com.google.devtools.build.skyframe.MemoizingEvaluator;
import com.google.devtools.build.skyframe.SkyKey;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import spinney.Schema.KeeperReply;
import spinney.Schema.KeeperRequest;
import spinney.Schema.SettledAction;

/**
 * Makes Bazel forget the actions that the keeper names, and tells the keeper which have ended well.
 * Bazel remembers an action twice: in its action cache, and in a warm server's Skyframe graph.
 */
final class UpToDate {
  /** What this server has forgotten and not executed since. It spares each build a walk. */
  private static final Set<String> FORGOTTEN = ConcurrentHashMap.newKeySet();

  /** As BuildSettings.last_mode. */
  private static String lastMode = "";

  private final CommandEnvironment env;
  private final Future<Fields> reviewing;
  private final Set<String> completed = ConcurrentHashMap.newKeySet();
  private ActionCache cache;
  private boolean forgotAll;

  /** The keeper checks every observed input while Bazel checks the declared ones. */
  UpToDate(CommandEnvironment env, Keeper keeper) {
    this.env = env;
    reviewing = Helper.THREADS.submit(() -> keeper.ask(Keeper.request(KeeperRequest.Step.REVIEW)));
  }

  static String lastMode() {
    return lastMode;
  }

  /** For a build that no keeper watches, after which anything may be up to date. */
  static void loseTrack() {
    lastMode = "";
    FORGOTTEN.clear();
  }

  /** Must come before any action is looked at. */
  void forget() throws IOException {
    Fields review;
    try {
      review = Uninterruptibles.getUninterruptibly(reviewing);
    } catch (ExecutionException e) {
      throw new IOException(e.getCause().getMessage(), e.getCause());
    }
    cache = env.getBlazeWorkspace().getOrLoadPersistentActionCache(env.getReporter());
    MemoizingEvaluator evaluator = env.getSkyframeExecutor().getEvaluator();
    Set<String> outputs = new HashSet<>(review.strings(KeeperReply.FORGET));
    for (Fields action : review.messages(KeeperReply.BOUND)) {
      String output = action.string(SettledAction.PRIMARY_OUTPUT);
      ActionCache.Entry entry = cache.get(output);
      if (entry != null && identityOf(entry) != action.number(SettledAction.IDENTITY)) {
        outputs.add(output);
      }
    }
    outputs.removeAll(FORGOTTEN);
    outputs.forEach(cache::remove);
    FORGOTTEN.addAll(outputs);

    // An action that is only deleted from the graph is checked against the action cache again.
    if (review.flag(KeeperReply.FORGET_ALL) || review.flag(KeeperReply.FORGET_UNSETTLED)) {
      keepOnly(review.bytes(KeeperReply.SETTLED));
      evaluator.delete(key -> key instanceof ActionLookupData);
    } else if (!outputs.isEmpty()) {
      evaluator.delete(key -> makesAny(evaluator, key, outputs));
    }
    forgotAll = review.flag(KeeperReply.FORGET_ALL);
    lastMode = review.string(KeeperReply.MODE);
    env.getEventBus().register(this);
  }

  @Subscribe
  @AllowConcurrentEvents
  public void noteCompletion(ActionCompletionEvent event) {
    String output = event.getAction().getPrimaryOutput().getExecPathString();
    FORGOTTEN.remove(output);
    completed.add(output);
  }

  /** An action that failed has no entry, unless the action cache is switched off. */
  void addSettled(Wire close, boolean usesActionCache) {
    for (String output : completed) {
      ActionCache.Entry entry = usesActionCache ? cache.get(output) : null;
      if (entry != null || !usesActionCache) {
        close.message(
            KeeperRequest.SETTLED,
            new Wire()
                .string(SettledAction.PRIMARY_OUTPUT, output)
                .number(SettledAction.IDENTITY, entry == null ? 1 : identityOf(entry)));
      }
    }
    close.flag(KeeperRequest.FORGOT_ALL, forgotAll);
  }

  private void keepOnly(byte[] identities) {
    if (identities.length == 0) {
      cache.clear();
      return;
    }
    LongBuffer numbers = ByteBuffer.wrap(identities).order(ByteOrder.nativeOrder()).asLongBuffer();
    long[] settled = new long[numbers.remaining()];
    numbers.get(settled);
    Arrays.sort(settled);
    cache.removeIf(entry -> Arrays.binarySearch(settled, identityOf(entry)) < 0);
  }

  private static long identityOf(ActionCache.Entry entry) {
    return entry.isCorrupted()
        ? 1
        : Hashing.farmHashFingerprint64().hashBytes(Releases.digestOf(entry)).asLong();
  }

  /** By its outputs and not by its label, since two targets can share an action. */
  private static boolean makesAny(MemoizingEvaluator evaluator, SkyKey key, Set<String> outputs) {
    try {
      return key instanceof ActionLookupData
          && evaluator.getExistingValue(key) instanceof ActionExecutionValue value
          && Stream.concat(
                  value.getAllFileValues().keySet().stream(),
                  value.getAllTreeArtifactValues().keySet().stream())
              .map(Artifact::getExecPathString)
              .anyMatch(outputs::contains);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // the build stops at its next step
      return true;
    }
  }
}
