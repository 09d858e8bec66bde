package spinney;

import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.exec.ModuleActionContextRegistry;
import com.google.devtools.build.lib.exec.SpawnCache;
import com.google.devtools.build.lib.exec.SpawnCache.CacheHandle;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import java.util.List;
import spinney.Schema.KeeperReply;
import spinney.Schema.KeeperRequest;

/**
 * Tells the keeper of the spawns that Bazel's own strategies run. All but the remote one, which
 * {@link RemoteRunner} wraps, ask the SpawnCache first and give it their result afterwards, so that
 * is where this stands.
 */
final class OtherRunners {
  private OtherRunners() {}

  /** Of several, Bazel takes the last. */
  static SpawnCache cacheIn(ModuleActionContextRegistry.Builder registry)
      throws ReflectiveOperationException {
    SpawnCache cache = SpawnCache.NO_CACHE;
    for (Object registered : (List<?>) Reflection.field(registry, "actionContexts")) {
      if (Reflection.field(registered, "context") instanceof SpawnCache found) {
        cache = found;
      }
    }
    return cache;
  }

  static SpawnCache watching(Session session, SpawnCache cache) {
    View.Replacement lookUp =
        given -> lookUp(session, cache, (Spawn) given[0], (SpawnExecutionContext) given[1]);
    return new View<>(SpawnCache.class, cache)
        .giving("usefulInDynamicExecution", true)
        .calling("lookup", lookUp)
        .make();
  }

  /** Throws if the gate does not let it run. `runner` is a KeeperRequest.Runner. */
  static Ticket admit(Session session, Spawn spawn, SpawnExecutionContext context, int runner)
      throws Exception {
    Ticket ticket = new Ticket(session, spawn, context, runner);
    String refusal = ticket.plan.string(KeeperReply.REFUSAL);
    if (!refusal.isEmpty()) {
      throw Results.refusal("--spinney_fail_on fails it: " + refusal);
    }
    return ticket;
  }

  private static CacheHandle lookUp(
      Session session, SpawnCache cache, Spawn spawn, SpawnExecutionContext context)
      throws Exception {
    Ticket ticket = admit(session, spawn, context, KeeperRequest.Runner.OTHER);
    boolean skipped =
        session.usesOwnCache || (context.speculating() && !cache.usefulInDynamicExecution());
    CacheHandle handle = skipped ? SpawnCache.NO_RESULT_NO_STORE : cache.lookup(spawn, context);
    if (handle.hasResult()) {
      ticket.noteOther(handle.getResult(), false);
      return handle;
    }
    View.Replacement store =
        arguments -> {
          ticket.noteOther((SpawnResult) arguments[0], false);
          if (handle.willStore()) {
            handle.store((SpawnResult) arguments[0]);
          }
          return null;
        };
    return new View<>(CacheHandle.class, handle)
        .giving("willStore", true)
        .calling("store", store)
        .make();
  }
}
