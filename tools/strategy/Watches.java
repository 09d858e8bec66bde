package spinney;

import com.google.devtools.build.lib.cmdline.RepositoryName;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.vfs.RootedPath;
import com.google.devtools.build.skyframe.InMemoryNodeEntry;
import com.google.devtools.build.skyframe.SkyKey;
import java.util.HashMap;
import java.util.Map;
import spinney.Schema.Fetch;

/**
 * What Bazel watches for each fetch: the files that its node in Skyframe depends on. Unlike a
 * marker file, that has one form in every release, and covers module extensions too.
 */
final class Watches {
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

  private static FetchName nameOf(SkyKey key) throws ReflectiveOperationException {
    return switch (key.functionName().getName()) {
      case "REPOSITORY_DIRECTORY" ->
          FetchName.ofRepository(((RepositoryName) key.argument()).getName());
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
