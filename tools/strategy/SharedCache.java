package spinney;

import build.bazel.remote.execution.v2.Action;
import build.bazel.remote.execution.v2.ActionResult;
import build.bazel.remote.execution.v2.Digest;
import build.bazel.remote.execution.v2.OutputFile;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.MoreExecutors;
import com.google.devtools.build.lib.actions.ActionInput;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.exec.SpawnCache;
import com.google.devtools.build.lib.exec.SpawnCache.CacheHandle;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import com.google.devtools.build.lib.remote.RemoteAction;
import com.google.devtools.build.lib.remote.RemoteExecutionService;
import com.google.devtools.build.lib.remote.Store;
import com.google.devtools.build.lib.remote.common.RemoteActionExecutionContext;
import com.google.devtools.build.lib.remote.common.RemoteActionExecutionContext.CachePolicy;
import com.google.devtools.build.lib.remote.disk.DiskCacheClient;
import com.google.devtools.build.lib.remote.util.DigestUtil;
import com.google.devtools.build.lib.remote.util.TracingMetadataUtils;
import com.google.devtools.build.lib.vfs.Path;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.netty.util.ReferenceCounted;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Phaser;

/**
 * Bazel's disk and remote caches as a store of Spinney's own items. An item is the result of an
 * action that nobody can run, with its value as the only output. Every server takes that.
 */
final class SharedCache {
  private static final String ITEM_FILE = "spinney-evidence";

  /** As FRAME_EVIDENCE_LIMIT. */
  private static final long LARGEST_ITEM = 64 << 20;

  final KeyInputs.Guard guard;

  private final Session session;
  private final SpawnCache bazels;
  private final RemoteExecutionService service;
  private final DigestUtil digests;
  private final Digest empty;
  private final ReferenceCounted client;
  private final DiskCacheClient disk;
  private final Phaser uploads = new Phaser(1);

  private SharedCache(
      Session session, SpawnCache bazels, RemoteExecutionService service, Object client)
      throws ReflectiveOperationException {
    this.session = session;
    this.bazels = bazels;
    this.service = service;
    this.client = ((ReferenceCounted) client).retain(); // Bazel lets go of it before we are done
    digests = (DigestUtil) Reflection.field(bazels, "digestUtil");
    empty = digests.compute(new byte[0]);
    guard = Releases.guardOf(session.remoteOptions);
    disk = (DiskCacheClient) Reflection.field(client, "diskCacheClient");
  }

  /** Null if the build has no cache. */
  static SharedCache of(Session session, SpawnCache bazels) throws ReflectiveOperationException {
    if (bazels == SpawnCache.NO_CACHE) {
      return null;
    }
    var service = (RemoteExecutionService) Reflection.field(bazels, "remoteExecutionService");
    Object client = Reflection.field(service, "combinedCache", "remoteCache");
    return client == null ? null : new SharedCache(session, bazels, service, client);
  }

  /** It says which caches this spawn may read and write. Null if there is none. */
  RemoteActionExecutionContext accessFor(Spawn spawn, SpawnExecutionContext context) {
    if (session.usesOwnCache && !session.options.keyOnReads.contains(spawn.getMnemonic())) {
      return null;
    }
    CachePolicy read = service.getReadCachePolicy(spawn);
    CachePolicy write = service.getWriteCachePolicy(spawn);
    if (!read.allowAnyCache() && !write.allowAnyCache()) {
      return null;
    }
    var metadata =
        TracingMetadataUtils.buildMetadata(
            session.env.getBuildRequestId(),
            session.env.getCommandId().toString(),
            ITEM_FILE,
            spawn.getResourceOwner());
    return RemoteActionExecutionContext.create(spawn, context, metadata, write, read);
  }

  /** Null if it is absent. */
  byte[] get(RemoteActionExecutionContext access, String key) throws Exception {
    Action action = actionFor(key);
    ActionResult result =
        access.getReadCachePolicy().allowDiskCache() ? inlinedOnDisk(action) : null;
    if (result == null) {
      result = result(access, action);
    }
    if (result == null) {
      return null;
    }
    if (result.getOutputFilesCount() != 1
        || result.getOutputFiles(0).getDigest().getSizeBytes() > LARGEST_ITEM) {
      return new byte[0];
    }
    OutputFile file = result.getOutputFiles(0);
    if (!file.getContents().isEmpty()) {
      return file.getContents().toByteArray();
    }
    Object download = Reflection.call(client, "downloadBlob", access, file.getDigest());
    try {
      return (byte[]) ((ListenableFuture<?>) download).get();
    } catch (ExecutionException e) {
      return new byte[0]; // it was evicted, or is damaged
    }
  }

  /** Downloads a spawn's result as Bazel would, or returns null. */
  SpawnResult take(Spawn spawn, SpawnExecutionContext context) throws Exception {
    try (CacheHandle handle = bazels.lookup(spawn, context)) {
      return handle.hasResult() ? handle.getResult() : null;
    }
  }

  RemoteAction actionOf(Spawn spawn, SpawnExecutionContext context) throws Exception {
    return (RemoteAction) Reflection.call(service, "buildRemoteAction", spawn, context);
  }

  /** Has Build without the Bytes download an output. */
  void download(ActionInput output) throws Exception {
    Reflection.call(
        Reflection.field(service, "remoteOutputChecker"), "addOutputToDownload", output);
  }

  /** Returns at once. */
  void put(RemoteActionExecutionContext access, String key, byte[] value) throws Exception {
    Digest digest = digests.compute(value);
    ByteString bytes = ByteString.copyFrom(value);
    OutputFile.Builder file = OutputFile.newBuilder().setPath(ITEM_FILE).setDigest(digest);
    // On disk, inlining spares each hit a second read. A server inlines only when it is asked to.
    boolean inlines = !access.getWriteCachePolicy().allowRemoteCache();
    ActionResult result =
        ActionResult.newBuilder().addOutputFiles(inlines ? file.setContents(bytes) : file).build();
    var blob = inlines ? Futures.immediateVoidFuture() : upload(access, digest, bytes);
    putResult(access, actionFor(key), result, blob);
  }

  /** Newer releases return at once, and take the level of a check that KeyInputs has made. */
  void uploadOutputs(RemoteAction action, SpawnResult result, Runnable afterwards)
      throws Exception {
    Class<?>[] parameters = Reflection.method(service, "uploadOutputs").getParameterTypes();
    Object unchecked = parameters.length > 3 ? parameters[3].getField("OFF").get(null) : null;
    Reflection.call(service, "uploadOutputs", action, result, afterwards, unchecked);
    if (parameters.length < 3) {
      afterwards.run();
    }
  }

  /** Null if it is absent. */
  ActionResult result(RemoteActionExecutionContext access, Action action) throws Exception {
    Object key = digests.computeActionKey(action);
    Object found =
        Reflection.call(client, "downloadActionResult", access, key, false, Set.of(ITEM_FILE));
    return found == null ? null : (ActionResult) Reflection.call(found, "actionResult");
  }

  /** Returns at once. The result is stored when `outputs` are. */
  void putResult(
      RemoteActionExecutionContext access,
      Action action,
      ActionResult result,
      ListenableFuture<?> outputs)
      throws Exception {
    Digest digest = digests.compute(action);
    // The protocol has a server get the Action first. The disk has no use for it.
    var remote = CachePolicy.create(access.getWriteCachePolicy().allowRemoteCache(), false);
    var blobs = upload(access.withWriteCachePolicy(remote), digest, action.toByteString());
    track(
        Futures.whenAllSucceed(outputs, blobs)
            .callAsync(() -> replace(access, digest, result), MoreExecutors.directExecutor()));
  }

  /** A cache that fails costs hits, and fails no build. */
  void complain(Throwable cause) {
    session.console.warn(
        "the cache failed: " + (cause.getMessage() == null ? cause : cause.getMessage()), "cache");
  }

  void close() {
    try {
      uploads.awaitAdvanceInterruptibly(uploads.arrive());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    client.release();
  }

  /** Bazel's client would hand this one small read to another thread, which takes longer. */
  private ActionResult inlinedOnDisk(Action action) throws IOException {
    Path path = disk == null ? null : disk.toPath(digests.compute(action), Store.AC);
    if (path == null || !disk.refresh(path)) {
      return null;
    }
    try (InputStream stream = path.getInputStream()) {
      ActionResult result = ActionResult.parseFrom(stream);
      return result.getOutputFilesCount() == 0 || result.getOutputFiles(0).getContents().isEmpty()
          ? null
          : result;
    } catch (FileNotFoundException | InvalidProtocolBufferException e) {
      return null; // it was evicted just now, or is damaged
    }
  }

  private Action actionFor(String key) {
    return Action.newBuilder()
        .setCommandDigest(empty)
        .setInputRootDigest(empty)
        .setSalt(ByteString.copyFromUtf8(key))
        .build();
  }

  private ListenableFuture<?> upload(
      RemoteActionExecutionContext access, Digest digest, ByteString bytes) throws Exception {
    return (ListenableFuture<?>) Reflection.call(client, "uploadBlob", access, digest, bytes);
  }

  @SuppressWarnings("unchecked")
  private ListenableFuture<Void> replace(
      RemoteActionExecutionContext access, Digest digest, ActionResult result) throws Exception {
    if (disk != null && access.getWriteCachePolicy().allowDiskCache()) {
      disk.toPath(digest, Store.AC).delete(); // Bazel 7 would silently keep the old one
    }
    return (ListenableFuture<Void>)
        Reflection.call(client, "uploadActionResult", access, digests.asActionKey(digest), result);
  }

  /** The command does not end before the upload has. */
  private void track(ListenableFuture<?> upload) {
    uploads.register();
    Runnable check =
        () -> {
          try {
            Futures.getDone(upload);
          } catch (ExecutionException e) {
            complain(e.getCause());
          } finally {
            uploads.arriveAndDeregister();
          }
        };
    upload.addListener(check, MoreExecutors.directExecutor());
  }
}
