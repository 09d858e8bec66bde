package spinney;

import com.google.devtools.build.lib.cmdline.RepositoryName;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.vfs.RootedPath;
import com.google.devtools.build.skyframe.InMemoryNodeEntry;
import com.google.devtools.build.skyframe.SkyKey;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import spinney.Schema.Fetch;

/**
 * What Bazel watches for each fetch: the files that its node in Skyframe depends on. Unlike a
 * marker file, that has one form in every release, and covers module extensions too.
 */
final class Watches {
  private static final String FETCH_CONFIGURE =
      "dependency_for_force_fetching_configure_repositories";

  private Watches() {}

  /** A Fetch message with the watched paths, for each fetch that the server has needed. */
  static Map<FetchName, Wire> ofLiveFetches(CommandEnvironment env)
      throws ReflectiveOperationException {
    Map<FetchName, Wire> watches = new HashMap<>();
    var graph = env.getSkyframeExecutor().getEvaluator().getInMemoryGraph();
    for (InMemoryNodeEntry node : graph.getAllNodeEntries()) {
      FetchName name = nameOf(node.getKey());
      if (name != null && node.isDone() && node.getErrorInfo() == null) {
        watches.put(name, watchesOf(node));
      }
    }
    return watches;
  }

  /** The repositories whose rules say `configure`. Only those heed `bazel fetch --configure`. */
  static Set<String> configuring(CommandEnvironment env) {
    Set<String> names = new HashSet<>();
    var graph = env.getSkyframeExecutor().getEvaluator().getInMemoryGraph();
    for (InMemoryNodeEntry node : graph.getAllNodeEntries()) {
      String name = repositoryOf(node.getKey());
      if (name == null || !node.isDone() || !node.keepsEdges()) {
        continue;
      }
      for (SkyKey dependency : node.getDirectDeps()) {
        if (FETCH_CONFIGURE.equals(dependency.argument())) {
          names.add(name);
        }
      }
    }
    return names;
  }

  /** Makes a warm server look at these repositories' markers again. */
  static void forget(CommandEnvironment env, List<String> repositories) {
    if (!repositories.isEmpty()) {
      Set<String> names = new HashSet<>(repositories);
      env.getSkyframeExecutor().getEvaluator().delete(key -> names.contains(repositoryOf(key)));
    }
  }

  private static String repositoryOf(SkyKey key) {
    return key.functionName().getName().equals("REPOSITORY_DIRECTORY")
        ? ((RepositoryName) key.argument()).getName()
        : null;
  }

  private static FetchName nameOf(SkyKey key) throws ReflectiveOperationException {
    return switch (key.functionName().getName()) {
      case "REPOSITORY_DIRECTORY" -> FetchName.ofRepository(repositoryOf(key));
      case "SINGLE_EXTENSION_EVAL" -> FetchName.ofExtension(Releases.extensionName(key.argument()));
      default -> null;
    };
  }

  private static Wire watchesOf(InMemoryNodeEntry node) {
    Wire fetch = new Wire();
    if (!node.keepsEdges()) {
      return fetch.flag(Fetch.WATCHES_UNKNOWN, true);
    }
    for (SkyKey dependency : node.getDirectDeps()) {
      if (dependency.argument() instanceof RootedPath rooted) {
        String path = rooted.asPath().getPathString();
        switch (dependency.functionName().getName()) {
          case "FILE" -> fetch.string(Fetch.WATCHED_FILES, path);
          case "DIRECTORY_TREE_DIGEST" -> fetch.string(Fetch.WATCHED_TREES, path);
          default -> {}
        }
      }
    }
    return fetch;
  }
}
