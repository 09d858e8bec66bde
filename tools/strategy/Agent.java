package spinney;

import com.google.devtools.build.lib.bazel.Bazel;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** Adds {@link SpinneyModule} to an unmodified Bazel server, before its main method runs. */
public final class Agent {
  /** Bazel's API is internal, so only the series that the tests run are let in. */
  private static final List<String> SERIES = List.of("7", "8", "9");

  private Agent() {}

  public static void premain(String arguments) {
    if (!SERIES.contains(release().split("\\.")[0])) {
      stop("it knows Bazel " + String.join(" and ", SERIES));
    }
    try {
      addModule();
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      stop(e.toString());
    }
  }

  /** What to say when this Bazel turns out not to be as expected. */
  static String unsupported(String cause) {
    return ("Spinney's strategy does not work with Bazel %s (%s). Use the drop-in instead: replace"
            + " Spinney's lines in .bazelrc with those of `spinney bazelrc --route drop-in`.")
        .formatted(release(), cause);
  }

  private static String release() {
    Properties build = new Properties();
    try (InputStream stream = ClassLoader.getSystemResourceAsStream("build-data.properties")) {
      if (stream != null) {
        build.load(stream);
      }
    } catch (IOException e) {
      return "of an unreadable release";
    }
    return build.getProperty("build.label", "of an unknown release");
  }

  /** Bazel's client shows what a server printed if it dies while starting. */
  private static void stop(String cause) {
    System.err.println("ERROR: " + unsupported(cause));
    Runtime.getRuntime().halt(2);
  }

  private static void addModule() throws ReflectiveOperationException {
    List<?> list = Bazel.BAZEL_MODULES;
    // An audit names the agent, and the workspace's .bazelrc may do so too.
    if (list.contains(SpinneyModule.class)) {
      return;
    }
    List<Object> modules = new ArrayList<>(list);
    modules.add(modules.size() - 1, SpinneyModule.class); // Bazel's last module must stay last
    Field array = list.getClass().getDeclaredField("array");
    array.setAccessible(true);
    array.set(list, modules.toArray());
  }
}
