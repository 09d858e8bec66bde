package spinney;

import com.google.common.hash.Hashing;
import com.google.devtools.build.lib.actions.ActionInput;
import com.google.devtools.build.lib.actions.Artifact;
import com.google.devtools.build.lib.actions.InputMetadataProvider;
import com.google.devtools.build.lib.actions.cache.VirtualActionInput;
import com.google.devtools.build.lib.vfs.Path;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A spawn's declared inputs, as a cache's key needs them. Bazel's key has the root of a Merkle
 * tree, and building that is a quarter of the work of a hit. No executor needs the tree of a salted
 * result, so one digest of the same paths and contents stands in for it.
 */
final class KeyInputs {
  /** An input, and where the action sees it. */
  record Placed(String path, ActionInput input) {}

  /** Which inputs are checked before a result is stored, as in Bazel's flag of that name. */
  enum Guard {
    OFF,
    LITE,
    FULL
  }

  private static final int PATH = 1;
  private static final int DIGEST = 2;
  private static final int CONTENT = 3;
  private static final int USUAL_INPUT_BYTES = 96;

  private final Supplier<Stream<Placed>> inputs;
  private final InputMetadataProvider metadata;
  private String digest;

  KeyInputs(Supplier<Stream<Placed>> inputs, InputMetadataProvider metadata) {
    this.inputs = inputs;
    this.metadata = metadata;
  }

  /** Empty if there is a folder or a link among them, since only Bazel's tree looks into those. */
  String digest() throws IOException {
    if (digest == null) {
      digest = hash(inputs.get().sorted(Comparator.comparing(Placed::path)).toList());
    }
    return digest;
  }

  private String hash(List<Placed> sorted) throws IOException {
    Wire all = new Wire(sorted.size() * USUAL_INPUT_BYTES);
    for (Placed placed : sorted) {
      all.string(PATH, placed.path);
      if (placed.input instanceof VirtualActionInput virtual) {
        all.bytes(CONTENT, Spec.contentOf(virtual));
        continue;
      }
      byte[] ofFile = Spec.digestOf(placed.input, metadata);
      if (ofFile == null) {
        return "";
      }
      all.bytes(DIGEST, ofFile);
    }
    return Hashing.sha256().hashBytes(all.toBytes()).toString();
  }

  /** The path of one that has changed since Bazel took its digest, or null. */
  String firstModified(Guard guard, Path execRoot) throws IOException {
    for (ActionInput input :
        inputs.get().map(Placed::input).filter(each -> covers(guard, each)).toList()) {
      if (metadata
          .getInputMetadata(input)
          .wasModifiedSinceDigest(execRoot.getRelative(input.getExecPath()))) {
        return input.getExecPathString();
      }
    }
    return null;
  }

  private static boolean covers(Guard guard, ActionInput input) {
    return switch (guard) {
      case OFF -> false;
      case LITE ->
          input instanceof Artifact file && file.isSourceArtifact() && !file.getRoot().isExternal();
      case FULL -> !(input instanceof VirtualActionInput);
    };
  }
}
