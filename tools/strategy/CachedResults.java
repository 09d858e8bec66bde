package spinney;

import build.bazel.remote.execution.v2.Action;
import build.bazel.remote.execution.v2.ActionResult;
import com.google.common.collect.ImmutableMap;
import com.google.common.util.concurrent.Futures;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.collect.nestedset.NestedSetBuilder;
import com.google.devtools.build.lib.collect.nestedset.Order;
import com.google.devtools.build.lib.exec.Protos.Digest;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import com.google.devtools.build.lib.remote.RemoteAction;
import com.google.devtools.build.lib.remote.common.RemoteActionExecutionContext;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import spinney.Schema.Offer;

/** One spawn's results in the cache: under Bazel's own key, or under that key with a salt. */
final class CachedResults {
  /** Bazel puts the value of this tag in an action's salt, and does nothing else with it. */
  private static final String SALT_TAG = "internal-differentiate-workspace-cache";

  /** As the name of the worker, in a result under Bazel's own key that Spinney stored. */
  private static final String MARK = "spinney";

  private final SharedCache cache;
  private final Spawn spawn;
  private final SpawnExecutionContext context;
  private final RemoteActionExecutionContext access;
  private final KeyInputs inputs;
  private RemoteAction plain;
  private Digest lastDigest;

  CachedResults(
      SharedCache cache,
      Spawn spawn,
      SpawnExecutionContext context,
      RemoteActionExecutionContext access,
      KeyInputs inputs) {
    this.cache = cache;
    this.spawn = spawn;
    this.context = context;
    this.access = access;
    this.inputs = inputs;
  }

  /** Downloads the result as Bazel would, or returns null. A null offer is Bazel's own key. */
  SpawnResult take(Fields offer) throws Exception {
    return cache.take(spawnFor(offer), contextFor(offer));
  }

  boolean hasUnmarked() throws Exception {
    ActionResult result = cache.result(access, plainAction().getAction());
    return result != null && !MARK.equals(result.getExecutionMetadata().getWorker());
  }

  /** The execution log takes only one digest for a spawn. */
  void logDigest() {
    if (lastDigest != null) {
      context.setDigest(lastDigest);
    }
  }

  /** With `alsoPlain`, the same result then goes under Bazel's own key, marked. */
  void store(Fields offer, SpawnResult result, boolean alsoPlain) throws Exception {
    Action copy = alsoPlain ? plainAction().getAction() : null;
    RemoteAction action = offer == null ? plainAction() : actionFor(offer);
    cache.uploadOutputs(
        action, result, alsoPlain ? () -> copy(action.getAction(), copy) : () -> {});
  }

  /** Reading it back spares hashing the outputs again. If it was not stored, neither is this. */
  private void copy(Action salted, Action unsalted) {
    try {
      ActionResult stored =
          cache.result(access.withReadCachePolicy(access.getWriteCachePolicy()), salted);
      if (stored == null) {
        return;
      }
      ActionResult.Builder marked = stored.toBuilder();
      marked.getExecutionMetadataBuilder().setWorker(MARK);
      cache.putResult(access, unsalted, marked.build(), Futures.immediateVoidFuture());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Exception e) {
      cache.complain(e);
    }
  }

  private RemoteAction plainAction() throws Exception {
    if (plain == null) {
      plain = actionFor(null);
    }
    return plain;
  }

  private boolean leavesOutInputs(Fields offer) throws IOException {
    return offer != null && (offer.flag(Offer.WITHOUT_INPUTS) || !inputs.digest().isEmpty());
  }

  private RemoteAction actionFor(Fields offer) throws Exception {
    return cache.actionOf(spawnFor(offer), contextFor(offer));
  }

  private Spawn spawnFor(Fields offer) throws IOException {
    if (offer == null) {
      return spawn;
    }
    Map<String, String> tags = new TreeMap<>(spawn.getExecutionInfo());
    String ofInputs = offer.flag(Offer.WITHOUT_INPUTS) ? "" : inputs.digest();
    tags.merge(SALT_TAG, offer.string(Offer.SALT) + ofInputs, String::concat);
    var view = new View<>(Spawn.class, spawn).giving("getExecutionInfo", ImmutableMap.copyOf(tags));
    if (leavesOutInputs(offer)) {
      var none = NestedSetBuilder.emptySet(Order.STABLE_ORDER);
      view.giving("getInputFiles", none).giving("getToolFiles", none);
    }
    return view.make();
  }

  private SpawnExecutionContext contextFor(Fields offer) throws IOException {
    var view = new View<>(SpawnExecutionContext.class, context);
    if (leavesOutInputs(offer)) {
      view.calling("getInputMapping", given -> new TreeMap<>());
    }
    return view.calling("setDigest", given -> lastDigest = (Digest) given[0]).make();
  }
}
