package spinney;

import com.google.devtools.build.lib.actions.Artifact;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.SpawnStrategy;
import com.google.devtools.build.lib.exec.ExecutionOptions;
import com.google.devtools.build.lib.exec.SpawnRunner;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.standalone.StandaloneSpawnStrategy;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.function.Predicate;

/** All that differs between Bazel 7 and 9, so that one jar serves both. */
final class Releases {
  /** Bazel 7 keeps a spawn's runfiles beside its inputs, and a middleman among them. */
  private static final Method RUNFILES = method(Spawn.class, "getRunfilesSupplier");

  private static final Method RUNFILES_FOLDERS =
      RUNFILES == null ? null : method(RUNFILES.getReturnType(), "getRunfilesDirs");
  private static final Predicate<Artifact> NOT_MIDDLEMAN = middlemanFilter();

  private Releases() {}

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

  private static Method method(Class<?> type, String name) {
    try {
      return type.getMethod(name);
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
