package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.devtools.build.lib.actions.Artifact;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnStrategy;
import com.google.devtools.build.lib.actions.cache.ActionCache;
import com.google.devtools.build.lib.actions.cache.VirtualActionInput;
import com.google.devtools.build.lib.bazel.bzlmod.ModuleExtensionId;
import com.google.devtools.build.lib.exec.ExecutionOptions;
import com.google.devtools.build.lib.exec.SpawnRunner;
import com.google.devtools.build.lib.remote.options.RemoteOptions;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.standalone.StandaloneSpawnStrategy;
import com.google.devtools.build.lib.vfs.Path;
import java.io.ByteArrayOutputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** All that differs between Bazel 7, 8 and 9, so that one jar serves them all. */
final class Releases {
  /** Bazel 7 keeps a spawn's runfiles beside its inputs, and a middleman among them. */
  private static final Method RUNFILES = method(Spawn.class, "getRunfilesSupplier");

  private static final Method RUNFILES_FOLDERS =
      RUNFILES == null ? null : method(RUNFILES.getReturnType(), "getRunfilesDirs");
  private static final Predicate<Artifact> NOT_MIDDLEMAN = middlemanFilter();

  /** Bazel 7 has the caller name the temporary file. */
  private static final String WRITE = "atomicallyWriteRelativeTo";

  private static final Method WRITE_WITH_SUFFIX =
      method(VirtualActionInput.class, WRITE, Path.class, String.class);

  /** Bazel 9 has one digest for all that an entry of its action cache depends on. */
  private static final List<Method> ENTRY_PARTS =
      Stream.of("getDigest", "getFileDigest", "getActionKey", "getActionPropertiesDigest")
          .map(name -> method(ActionCache.Entry.class, name))
          .filter(Objects::nonNull)
          .toList();

  private Releases() {}

  /** It differs whenever the action's inputs, its command or its outputs do. */
  static byte[] digestOf(ActionCache.Entry entry) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    try {
      for (Method getter : ENTRY_PARTS) {
        Object part = getter.invoke(entry);
        all.writeBytes(part instanceof byte[] bytes ? bytes : part.toString().getBytes(ISO_8859_1));
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
    return all.toByteArray();
  }

  static SpawnStrategy strategy(CommandEnvironment env, SpawnRunner runner)
      throws ReflectiveOperationException {
    ExecutionOptions options = env.getOptions().getOptions(ExecutionOptions.class);
    Constructor<?> make = StandaloneSpawnStrategy.class.getConstructors()[0];
    return (SpawnStrategy)
        (make.getParameterCount() == 3
            ? make.newInstance(env.getExecRoot(), runner, options)
            : make.newInstance(runner, options));
  }

  static boolean hasRunfilesBesideInputs(Spawn spawn) throws ReflectiveOperationException {
    return RUNFILES != null
        && !((Set<?>) RUNFILES_FOLDERS.invoke(RUNFILES.invoke(spawn))).isEmpty();
  }

  static boolean isMiddleman(Artifact artifact) {
    return !NOT_MIDDLEMAN.test(artifact);
  }

  static void writeToExecRoot(VirtualActionInput input, Path execRoot)
      throws ReflectiveOperationException {
    if (WRITE_WITH_SUFFIX != null) {
      WRITE_WITH_SUFFIX.invoke(input, execRoot, ".spinney" + Thread.currentThread().threadId());
    } else {
      method(VirtualActionInput.class, WRITE, Path.class).invoke(input, execRoot);
    }
  }

  /** The flag was a switch before it had levels. */
  static KeyInputs.Guard guardOf(RemoteOptions options) throws ReflectiveOperationException {
    Object flag =
        Reflection.field(
            options, "guardAgainstConcurrentChanges", "experimentalGuardAgainstConcurrentChanges");
    if (flag instanceof Enum<?> level) {
      return KeyInputs.Guard.valueOf(level.name());
    }
    return (Boolean) flag ? KeyInputs.Guard.FULL : KeyInputs.Guard.OFF;
  }

  /** "//:file.bzl%name". A ModuleExtensionId has getters on Bazel 7, and is a record since. */
  static String extensionName(Object id) throws ReflectiveOperationException {
    boolean record = id.getClass().isRecord();
    Class<?> type = ModuleExtensionId.class;
    Object file = type.getMethod(record ? "bzlFileLabel" : "getBzlFileLabel").invoke(id);
    Object name = type.getMethod(record ? "extensionName" : "getExtensionName").invoke(id);
    return file + "%" + name;
  }

  private static Method method(Class<?> type, String name, Class<?>... parameters) {
    try {
      return type.getMethod(name, parameters);
    } catch (NoSuchMethodException e) {
      return null;
    }
  }

  @SuppressWarnings("unchecked")
  private static Predicate<Artifact> middlemanFilter() {
    try {
      return (Predicate<Artifact>) Artifact.class.getField("MIDDLEMAN_FILTER").get(null);
    } catch (ReflectiveOperationException e) {
      return artifact -> true;
    }
  }
}
