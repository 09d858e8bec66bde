package spinney;

import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import com.google.devtools.build.lib.util.io.FileOutErr;
import com.google.devtools.build.lib.vfs.FileSystemUtils;
import com.google.devtools.build.lib.vfs.Path;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import spinney.Schema.KeeperReply;

/** Brings what remote workers have traced to the keeper, from an executor or from its cache. */
final class RemoteTraces {
  /** Runs a spawn, or looks it up and gives null for a miss. */
  interface Source {
    SpawnResult get(Spawn spawn, SpawnExecutionContext context) throws Exception;
  }

  /** `received` is the keeper's reply to RECEIVE. */
  record Answer(SpawnResult result, Fields received) {}

  final RemoteProgram program;

  private final Session session;

  /** The lists of packages that this build has asked for. */
  private final Set<String> listed = new HashSet<>();

  RemoteTraces(Session session) {
    this.session = session;
    program = new RemoteProgram(session.env);
  }

  /** Null for a miss. */
  Answer fetch(Source source, RemoteSpawn traced, Ticket ticket) throws Exception {
    Path file = prepare(traced);
    SpawnResult result = source.get(traced.spawn, traced.context);
    Fields received = result == null ? null : ticket.receive(file, traced.context.getFileOutErr());
    file.delete();
    Path folder = file.getParentDirectory();
    if (!folder.getBaseName().equals(RemoteProgram.FOLDER.getBaseName())) {
      folder.delete();
    }
    return result == null ? null : new Answer(result, received);
  }

  /** Has the keeper judge an answer that has a trace. Returns the result as the gate leaves it. */
  SpawnResult note(Answer answer, SpawnExecutionContext context, Ticket ticket) throws Exception {
    if (answer.received.flag(KeeperReply.WANTS_INPUTS)) {
      try {
        context.prefetchInputsAndWait();
      } catch (IOException e) {
        // The action's own failure is the one to tell, and an experiment says what it lacks.
      }
    }
    SpawnResult result = Results.judged(answer.result, ticket.noteOther(answer.result, false));
    session.console.countRemoteAction(result, !answer.received.flag(KeeperReply.HAS_GAPS));
    return result;
  }

  /** What another build had traced remotely, if the cache has it; it has been noted. Or null. */
  SpawnResult lookUp(Spawn spawn, SpawnExecutionContext context, Ticket ticket) throws Exception {
    if (!ticket.plan.flag(KeeperReply.TRIES_REMOTE_KEY) || program.input() == null) {
      return null;
    }
    RemoteSpawn traced = RemoteSpawn.tracing(program.input(), spawn, context);
    Answer answer = isCached(traced) ? fetch(session.cache()::take, traced, ticket) : null;
    if (answer == null) {
      return null;
    }
    if (!answer.received.flag(KeeperReply.RECEIVED)
        || answer.received.flag(KeeperReply.HAS_GAPS)
        || !answer.received.string(KeeperReply.OBSTACLE).isEmpty()
        || !listPackages(session.cache()::take, answer, spawn, context)) {
      // It cannot be trusted, so it is a miss. The file is gone, and the keeper forgets the trace.
      Untraced.removeResults(session.env, spawn, context);
      ticket.receive(prepare(traced), context.getFileOutErr());
      return null;
    }
    context.setDigest(traced.digest);
    return note(answer, context, ticket);
  }

  /** This is asked first, since some releases download a spawn's inputs after a miss. */
  private boolean isCached(RemoteSpawn traced) throws Exception {
    SharedCache cache = session.cache();
    var access = cache.accessFor(traced.spawn, traced.context);
    if (access == null || !access.getReadCachePolicy().allowRemoteCache()) {
      return false;
    }
    var action = cache.actionOf(traced.spawn, traced.context);
    try {
      return cache.result(access, action.getAction()) != null;
    } catch (IOException e) {
      cache.complain(e);
      return false;
    }
  }

  /** Sees to it that the keeper has the packages of an answer's worker, and says whether it has. */
  boolean listPackages(Source source, Answer answer, Spawn spawn, SpawnExecutionContext context)
      throws Exception {
    String wanted = answer.received.string(KeeperReply.PACKAGES_FILE);
    if (wanted.isEmpty()) {
      return true;
    }
    Path file = session.env.getOutputBase().getRelative(wanted);
    synchronized (listed) {
      if (listed.add(file.getPathString())) {
        list(source, spawn, context, file);
      }
    }
    return file.exists();
  }

  private void list(Source source, Spawn spawn, SpawnExecutionContext context, Path file)
      throws Exception {
    FileOutErr streams = context.getFileOutErr().childOutErr();
    RemoteSpawn listing =
        RemoteSpawn.listingPackages(program.input(), spawn, context, file.getBaseName(), streams);
    try {
      Path answer = prepare(listing);
      source.get(listing.spawn, listing.context);
      file.getParentDirectory().createDirectoryAndParents();
      FileSystemUtils.moveFile(answer, file);
    } catch (IOException | RemoteSpawn.FallsBack e) {
      session.console.warn("a remote worker's packages could not be listed");
    } catch (InterruptedException e) {
      listed.remove(file.getPathString()); // as when the other branch of dynamic execution has won
      throw e;
    } finally {
      streams.clearOut();
      streams.clearErr();
    }
  }

  /** Returns where the answer will be. An earlier one must not be taken for it. */
  private Path prepare(RemoteSpawn spawn) throws Exception {
    Path file = session.env.getExecRoot().getRelative(spawn.answer.getExecPath());
    file.delete();
    session.cache().download(spawn.answer);
    return file;
  }
}
