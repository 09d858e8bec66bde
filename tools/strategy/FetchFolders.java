package spinney;

import com.google.devtools.build.lib.vfs.FileSystemUtils;
import com.google.devtools.build.lib.vfs.Path;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** The folders that keep each fetch's commands, which audit/job/fetch.h describes. */
final class FetchFolders {
  private static final String MARKER_SUFFIX = ".marker";
  private static final String MARKER_COPY = "marker";

  private final Path external;
  private final Path root;

  /** By folder, for the fetches that have run a command since Bazel's command began. */
  private final Map<Path, Integer> commandCounts = new HashMap<>();

  FetchFolders(Path outputBase) {
    external = outputBase.getChild("external");
    root = outputBase.getRelative(Schema.STORE_FETCHES);
  }

  /** Without its marker, Bazel fetches a repository again. */
  void discardRepository(String name) throws IOException {
    external.getChild("@" + name + MARKER_SUFFIX).delete();
  }

  /** An audit needs the Records of every fetch. */
  void discardUnseenRepositories(boolean tracing) throws IOException {
    for (Path marker : markers()) {
      Path folder = folderOf(marker);
      if (!isSeen(marker) || (tracing && hasUntracedCommand(folder))) {
        marker.delete();
        folder.deleteTree();
      }
    }
  }

  /** Writes the request for a fetch's next command, given its number, and returns its path. */
  Path addCommand(FetchName name, IntFunction<Wire> request) throws IOException {
    Path folder = root.getChild(name.folder());
    int number = nextNumber(folder);
    Path path = folder.getChild(number + Schema.FETCH_REQUEST_SUFFIX);
    try (DataOutputStream stream = new DataOutputStream(path.getOutputStream())) {
      request.apply(number).send(stream);
    }
    return path;
  }

  /** Notes which repositories were seen, and what Bazel watches for those in use. */
  synchronized void close(Map<FetchName, Wire> watches) throws IOException {
    for (Path marker : markers()) {
      Path folder = folderOf(marker);
      if (isSeen(marker)) {
        continue;
      }
      if (!commandCounts.containsKey(folder)) {
        folder.deleteTree(); // its rule no longer runs any command
      }
      folder.createDirectoryAndParents();
      byte[] content = FileSystemUtils.readContent(marker);
      FileSystemUtils.writeContent(folder.getChild(MARKER_COPY), content);
    }

    for (Path folder : entriesOf(root)) {
      folder.getChild(Schema.FETCH_WATCHED).delete();
    }
    for (Map.Entry<FetchName, Wire> fetch : watches.entrySet()) {
      Path folder = root.getChild(fetch.getKey().folder());
      if (folder.isDirectory()) {
        FileSystemUtils.writeContent(
            folder.getChild(Schema.FETCH_WATCHED), fetch.getValue().toBytes());
      }
    }
  }

  /** A fetch's first command replaces all that an earlier fetch left. */
  private synchronized int nextNumber(Path folder) throws IOException {
    int number = commandCounts.merge(folder, 1, Integer::sum);
    if (number == 1) {
      folder.deleteTree();
      folder.createDirectoryAndParents();
    }
    return number;
  }

  private static boolean hasUntracedCommand(Path folder) throws IOException {
    return entriesOf(folder).stream()
        .map(Path::getBaseName)
        .filter(name -> name.endsWith(Schema.FETCH_REQUEST_SUFFIX))
        .anyMatch(
            name ->
                !folder.getChild(name.replace(Schema.FETCH_REQUEST_SUFFIX, ".record")).exists());
  }

  private boolean isSeen(Path marker) throws IOException {
    Path copy = folderOf(marker).getChild(MARKER_COPY);
    return copy.exists()
        && Arrays.equals(FileSystemUtils.readContent(copy), FileSystemUtils.readContent(marker));
  }

  private List<Path> markers() throws IOException {
    return entriesOf(external).stream()
        .filter(path -> path.getBaseName().matches("@.*\\" + MARKER_SUFFIX) && path.isFile())
        .toList();
  }

  private Path folderOf(Path marker) {
    String name = marker.getBaseName();
    return root.getChild(name.substring(0, name.length() - MARKER_SUFFIX.length()));
  }

  private static Collection<Path> entriesOf(Path folder) throws IOException {
    return folder.isDirectory() ? folder.getDirectoryEntries() : List.of();
  }
}
