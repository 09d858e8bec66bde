package spinney;

import com.google.common.base.Strings;
import com.google.devtools.build.lib.actions.ActionInput;
import com.google.devtools.build.lib.actions.ActionInputHelper;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.analysis.platform.ConstraintCollection;
import com.google.devtools.build.lib.analysis.platform.ConstraintSettingInfo;
import com.google.devtools.build.lib.analysis.platform.PlatformInfo;
import com.google.devtools.build.lib.remote.options.RemoteOptions;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.vfs.FileSystemUtils;
import com.google.devtools.build.lib.vfs.Path;
import com.google.devtools.build.lib.vfs.PathFragment;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import spinney.Schema.RemotePlatform;

/** The program that goes to remote workers (tools/remote), and the platforms that it goes to. */
final class RemoteProgram {
  /** It sorts before a configuration's folder: justbuild collects no output after a missing one. */
  static final PathFragment FOLDER = PathFragment.create("bazel-out/.spinney");

  private final CommandEnvironment env;
  private final Map<Object, Wire> platforms = new ConcurrentHashMap<>();
  private boolean isWritten;
  private ActionInput input;

  RemoteProgram(CommandEnvironment env) {
    this.env = env;
  }

  /**
   * Null if this build of Spinney has none. It is a plain file of the execroot, which Bazel hashes
   * once in a build; a virtual input would be hashed for each action.
   */
  synchronized ActionInput input() throws IOException, InterruptedException {
    if (!isWritten) {
      Process helper = new ProcessBuilder(Helper.PROGRAM, "strategy", "remote").start();
      byte[] bytes = helper.getInputStream().readAllBytes();
      if (helper.waitFor() != 0) {
        throw new IOException("the helper did not give its program for remote workers");
      }
      if (bytes.length > 0) {
        Path path = env.getExecRoot().getRelative(FOLDER).getChild("spinney");
        path.getParentDirectory().createDirectoryAndParents();
        path.delete();
        FileSystemUtils.writeContent(path, bytes);
        path.setExecutable(true);
        input = ActionInputHelper.fromPath(FOLDER.getChild("spinney"));
      }
      isWritten = true;
    }
    return input;
  }

  /** Whether the build's cache may be an executor's too. Those speak gRPC. */
  static boolean mayBeInCache(RemoteOptions options) {
    String cache = Strings.nullToEmpty(options.remoteCache);
    return !Strings.isNullOrEmpty(options.remoteExecutor)
        || !(cache.isEmpty() || cache.startsWith("http"));
  }

  /** A RemotePlatform. */
  Wire platformOf(Spawn spawn) throws Exception {
    PlatformInfo platform = spawn.getExecutionPlatform();
    if (platform == null) {
      return new Wire();
    }
    Wire known = platforms.get(platform.label());
    if (known == null) {
      known = describe(platform);
      platforms.put(platform.label(), known);
    }
    return known;
  }

  private Wire describe(PlatformInfo platform) throws Exception {
    RemoteOptions options = env.getOptions().getOptions(RemoteOptions.class);
    Wire wire =
        new Wire()
            .string(RemotePlatform.LABEL, platform.label().toString())
            .flag(RemotePlatform.KEEPS_WORKERS, options.markToolInputs);
    ConstraintCollection all = platform.constraints();
    for (Object level = all; level != null; level = Reflection.call(level, "parent")) {
      for (ConstraintSettingInfo setting : ((ConstraintCollection) level).constraintSettings()) {
        wire.string(RemotePlatform.CONSTRAINTS, all.get(setting).label().toString());
      }
    }
    return wire;
  }
}
