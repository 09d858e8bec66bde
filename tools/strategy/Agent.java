package spinney;

import com.google.devtools.build.lib.bazel.Bazel;
import com.google.devtools.common.options.Options;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/**
 * Adds a module to an unmodified Bazel server, before its main method runs: SpinneyModule, or a
 * {@link Refusal} if this Bazel cannot even load that. The server starts in any case.
 */
public final class Agent {
  /** By name, since an older Java cannot load it. */
  private static final String MODULE = "spinney.SpinneyModule";

  private static final String EARLY_MODULE = "spinney.OwnCache";

  /** An audit names the agent, and the workspace's .bazelrc may do so too. */
  private static boolean started;

  private Agent() {}

  public static void premain(String arguments) {
    if (started) {
      return;
    }
    started = true;
    try {
      String auditors = System.getProperty("spinney.agent");
      if (auditors == null || Path.of(auditors).toRealPath().equals(jar().toRealPath())) {
        addModules(auditors != null);
      } else {
        giveWayTo(Path.of(auditors));
      }
    } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
      // This goes to the server's jvm.out. A build fails too, since --spinney is then no flag.
      System.err.println("ERROR: " + unsupported(e.toString()));
    }
  }

  static Path jar() {
    // Unlike Path.of, File undoes the URL's escapes as the class loader made them, in any locale.
    URL location = Agent.class.getProtectionDomain().getCodeSource().getLocation();
    return new File(URI.create(location.toString())).toPath();
  }

  /**
   * An audit needs the agent of its own release. Java takes each class from the first jar that has
   * it, which is the workspace's, so the audit's jar gets a loader that does not see ours.
   */
  private static void giveWayTo(Path jar) throws IOException, ReflectiveOperationException {
    ClassLoader onlyBazel =
        new ClassLoader(Agent.class.getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("spinney.")) {
              throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
          }
        };
    new URLClassLoader(new URL[] {jar.toUri().toURL()}, onlyBazel)
        .loadClass(Agent.class.getName())
        .getMethod("premain", String.class)
        .invoke(null, "");
  }

  private static void addModules(boolean audit) throws ReflectiveOperationException {
    if (audit) {
      addModule(PinnedOptions.class);
    }
    if (!Boolean.getBoolean("spinney.drop_in")) {
      Class<?> module = chooseModule();
      addModule(module);
      if (module != Refusal.class) {
        addModule(Class.forName(EARLY_MODULE), 0);
      }
    }
  }

  /** What to say when this Bazel turns out not to be as expected. */
  static String unsupported(String cause) {
    return String.format(
        "Spinney's strategy does not work with Bazel %s (%s). Use the drop-in instead: replace"
            + " Spinney's lines in .bazelrc with those of `spinney bazelrc --route drop-in`.",
        release(), cause);
  }

  private static Class<?> chooseModule() {
    try {
      Options.getDefaults(SpinneyOptions.class);
      Refusal.flagsWork = true;
      return Class.forName(MODULE);
    } catch (UnsupportedClassVersionError e) {
      Refusal.cause = "it needs Java 21";
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      Refusal.cause = e.toString();
    }
    return Refusal.class;
  }

  static String release() {
    Properties build = new Properties();
    try (InputStream stream = ClassLoader.getSystemResourceAsStream("build-data.properties")) {
      if (stream != null) {
        build.load(stream);
      }
    } catch (IOException e) {
      return "of an unreadable release";
    }
    // A build from source calls itself "8.7.0- (@non-git)".
    return build.getProperty("build.label", "of an unknown release").replaceFirst("- .*", "");
  }

  private static void addModule(Class<?> module) throws ReflectiveOperationException {
    addModule(module, Bazel.BAZEL_MODULES.size() - 1); // Bazel's last module must stay last
  }

  private static void addModule(Class<?> module, int place) throws ReflectiveOperationException {
    List<?> list = Bazel.BAZEL_MODULES;
    List<Object> modules = new ArrayList<>(list);
    modules.add(place, module);
    Field array = list.getClass().getDeclaredField("array");
    array.setAccessible(true);
    array.set(list, modules.toArray());
  }
}
