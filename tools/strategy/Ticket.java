package spinney;

import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import com.google.devtools.build.lib.remote.common.RemoteActionExecutionContext;
import com.google.devtools.build.lib.remote.common.RemoteActionExecutionContext.CachePolicy;
import com.google.devtools.build.lib.remote.options.RemoteOptions;
import com.google.devtools.build.lib.util.io.FileOutErr;
import com.google.devtools.build.lib.vfs.Path;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import spinney.Schema.CacheItem;
import spinney.Schema.KeeperReply;
import spinney.Schema.KeeperReply.PlainKey;
import spinney.Schema.KeeperRequest;
import spinney.Schema.KeeperRequest.Step;
import spinney.Schema.OtherResult;
import spinney.Schema.StrategyRequest;

/** One spawn's dealings with the keeper and the cache, from its PLAN to its NOTE. */
final class Ticket {
  private static final AtomicInteger NUMBERS = new AtomicInteger();

  final Spec spec;
  final Fields plan;

  private final int number = NUMBERS.incrementAndGet();
  private final Session session;
  private final SharedCache cache;
  private final Spawn spawn;
  private final SpawnExecutionContext context;

  /** These three are null if this spawn has no cache, or its runner sees to that. */
  private final RemoteActionExecutionContext access;

  private final KeyInputs inputs;
  private final CachedResults results;
  private Future<?> comparison;

  /** `runner` is a KeeperRequest.Runner. */
  Ticket(Session session, Spawn spawn, SpawnExecutionContext context, int runner) throws Exception {
    this.session = session;
    this.spawn = spawn;
    this.context = context;
    cache = session.cache();
    // Under dynamic execution, Bazel leaves the cache to the remote branch.
    boolean ours = runner == KeeperRequest.Runner.SPINNEY && !context.speculating();
    access = ours && cache != null ? cache.accessFor(spawn, context) : null;
    RemoteOptions options = session.remoteOptions;
    spec = new Spec(session, spawn, context);
    inputs = access == null ? null : spec.keyInputs();
    results = access == null ? null : new CachedResults(cache, spawn, context, access, inputs);

    var primary = spawn.getResourceOwner().getPrimaryOutput();
    Wire request =
        request(Step.PLAN)
            .string(
                KeeperRequest.PRIMARY_OUTPUT, primary == null ? "" : primary.getExecPathString())
            .number(KeeperRequest.RUNNER, runner)
            .flag(KeeperRequest.HAS_CACHE, access != null);
    if (runner == KeeperRequest.Runner.REMOTE
        || (access != null && RemoteProgram.mayBeInCache(options))) {
      request.message(KeeperRequest.PLATFORM, session.remote.program.platformOf(spawn));
    }
    synchronized (session.keeper) {
      Wire about = new Wire().number(StrategyRequest.TASK, spec.task());
      spec.addTo(about, session.keeper.sentInputs);
      plan = session.keeper.ask(request.message(KeeperRequest.ABOUT, about));
    }
  }

  /** A result from the cache, which has been noted; or null. */
  SpawnResult lookUp() throws Exception {
    if (access == null || !access.getReadCachePolicy().allowAnyCache()) {
      return null;
    }
    try {
      return find();
    } catch (CacheFailure e) {
      cache.complain(e.getCause());
      return null;
    } finally {
      results.logDigest();
    }
  }

  /** Takes the reply of the helper that ran it. Returns the KeeperReply. */
  Fields noteRun(Fields reply) throws Exception {
    return note(request(Step.NOTE).bytes(KeeperRequest.RAN, reply.encoded()));
  }

  /** Takes what one of Bazel's own runners or its cache gave. Returns the KeeperReply. */
  Fields noteOther(SpawnResult result, boolean handedBack) throws Exception {
    Wire other =
        new Wire()
            .flag(OtherResult.CACHED, result.isCacheHit())
            .flag(OtherResult.FAILED, result.status() != SpawnResult.Status.SUCCESS)
            .number(OtherResult.MICROS, 1000L * result.getWallTimeInMs())
            .flag(OtherResult.HANDED_BACK, handedBack);
    return note(request(Step.NOTE).message(KeeperRequest.OTHER, other));
  }

  /** Hands over the file that a remote worker sent back. Returns the KeeperReply. */
  Fields receive(Path trace, FileOutErr streams) throws IOException {
    return session.keeper.ask(
        request(Step.RECEIVE)
            .string(KeeperRequest.TRACE_FILE, trace.getPathString())
            .string(KeeperRequest.STREAM_FILES, streams.getOutputPath().getPathString())
            .string(KeeperRequest.STREAM_FILES, streams.getErrorPath().getPathString()));
  }

  /** Stores a result where the reply to its NOTE says. */
  void store(Fields noted, SpawnResult result) throws Exception {
    int plainKey = noted.integer(KeeperReply.PLAIN_KEY);
    List<Fields> offers = noted.messages(KeeperReply.OFFERS);
    if (access == null
        || !access.getWriteCachePolicy().allowAnyCache()
        || (offers.isEmpty() && plainKey != PlainKey.AS_BAZEL_DOES)) {
      return;
    }
    String modified = inputs.firstModified(cache.guard, session.env.getExecRoot());
    if (modified != null) {
      session.console.warn(modified + " changed while an action ran, so its result is not cached");
      return;
    }
    for (Fields item : noted.messages(KeeperReply.PUTS)) {
      cache.put(access, item.string(CacheItem.KEY), item.bytes(CacheItem.VALUE));
    }
    for (Fields offer : offers) {
      results.store(offer, result, plainKey == PlainKey.WITH_MARK && offer == offers.getFirst());
    }
    if (plainKey == PlainKey.AS_BAZEL_DOES) {
      results.store(null, result, false);
    }
  }

  /** The cache could not be read, as against the keeper or Bazel failing. */
  private static final class CacheFailure extends Exception {
    private static final long serialVersionUID = 1;

    CacheFailure(IOException cause) {
      super(cause);
    }
  }

  private SpawnResult find() throws Exception {
    boolean hasEntry = false;
    // The disk's copy of an entry hides a newer one of the remote cache.
    RemoteActionExecutionContext freshest = freshest();
    for (String key : plan.strings(KeeperReply.WANTED)) {
      for (var from : freshest == access ? List.of(access) : List.of(access, freshest)) {
        byte[] entry = get(from, key);
        if (entry == null) {
          break;
        }
        hasEntry = true;
        SpawnResult result = match(key, entry);
        if (result != null) {
          return result;
        }
      }
    }
    SpawnResult remote = session.remote.lookUp(spawn, context, this);
    if (remote != null) {
      return remote;
    }
    int plainKey = plan.integer(KeeperReply.PLAIN_KEY);
    boolean takesPlain =
        plainKey == PlainKey.AS_BAZEL_DOES
            || (plainKey == PlainKey.WITH_MARK && !hasEntry && hasUnmarked());
    SpawnResult result = takesPlain ? results.take(null) : null;
    if (result != null) {
      noteOther(result, false);
    } else if (!plan.string(KeeperReply.COUNTERPART).isEmpty()) {
      comparison = Helper.THREADS.submit(this::compare); // while the action runs
    }
    return result;
  }

  private SpawnResult match(String key, byte[] entry) throws Exception {
    Fields matched = session.keeper.ask(withItem(request(Step.MATCH), key, entry));
    for (Fields offer : matched.messages(KeeperReply.OFFERS)) {
      SpawnResult result = results.take(offer);
      if (result != null) {
        session.keeper.tell(request(Step.NOTE).bytes(KeeperRequest.TAKEN, offer.encoded()));
        return result;
      }
    }
    return null;
  }

  private Void compare() throws Exception {
    try {
      for (List<String> keys = plan.strings(KeeperReply.COUNTERPART); !keys.isEmpty(); ) {
        Wire request = request(Step.COMPARE);
        for (String key : keys) {
          byte[] value = get(freshest(), key);
          withItem(request, key, value == null ? new byte[0] : value);
        }
        keys = session.keeper.ask(request).strings(KeeperReply.WANTED);
      }
    } catch (CacheFailure e) {
      cache.complain(e.getCause());
    }
    return null;
  }

  private RemoteActionExecutionContext freshest() {
    return access.getReadCachePolicy() == CachePolicy.ANY_CACHE
        ? access.withReadCachePolicy(CachePolicy.REMOTE_CACHE_ONLY)
        : access;
  }

  private byte[] get(RemoteActionExecutionContext from, String key) throws Exception {
    try {
      return cache.get(from, key);
    } catch (IOException e) {
      throw new CacheFailure(e);
    }
  }

  private boolean hasUnmarked() throws Exception {
    try {
      return results.hasUnmarked();
    } catch (IOException e) {
      throw new CacheFailure(e);
    }
  }

  private Fields note(Wire request) throws Exception {
    if (comparison != null) {
      comparison.get();
    }
    return session.keeper.ask(request);
  }

  private Wire request(int step) {
    return Keeper.request(step).number(KeeperRequest.TICKET, number);
  }

  private static Wire withItem(Wire request, String key, byte[] value) {
    Wire item = new Wire().string(CacheItem.KEY, key).bytes(CacheItem.VALUE, value);
    return request.message(KeeperRequest.ITEMS, item);
  }
}
