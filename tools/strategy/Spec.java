package spinney;

import com.google.common.hash.Hashing;
import com.google.devtools.build.lib.actions.ActionInput;
import com.google.devtools.build.lib.actions.Artifact;
import com.google.devtools.build.lib.actions.Artifact.SpecialArtifact;
import com.google.devtools.build.lib.actions.CommandLines.ParamFileActionInput;
import com.google.devtools.build.lib.actions.ExecException;
import com.google.devtools.build.lib.actions.FileArtifactValue;
import com.google.devtools.build.lib.actions.InputMetadataProvider;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.Spawns;
import com.google.devtools.build.lib.actions.cache.VirtualActionInput;
import com.google.devtools.build.lib.analysis.platform.PlatformUtils;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import com.google.devtools.build.lib.remote.options.RemoteOptions;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.skyframe.TrackSourceDirectoriesFlag;
import com.google.devtools.build.lib.vfs.Path;
import com.google.devtools.build.lib.vfs.PathFragment;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import spinney.KeyInputs.Placed;
import spinney.Schema.Action;
import spinney.Schema.Input;
import spinney.Schema.Output;
import spinney.Schema.StrategyRequest;
import spinney.Schema.StrategyRequest.Task;

/** Translates one spawn into an Action, for the keeper and for the helper that runs it. */
final class Spec {
  /** All of the Action but its inputs. */
  private final Wire action = new Wire();

  private final Wire part = new Wire();
  private final Set<VirtualActionInput> parameterFiles = new HashSet<>();
  private final Spawn spawn;
  private final InputMetadataProvider metadata;
  private final Path execRoot;
  private final Set<? extends ActionInput> tools;

  /** Null if the inputs are those of Bazel's mapping, and then all are in `inputs`. */
  private final List<? extends ActionInput> plainList;

  private final Map<PathFragment, ActionInput> mapping;

  /** The inputs that were encoded last, and what they leave out of the plain list. */
  private final Wire inputs = new Wire();

  private SentInputs.Overlap encoded;

  /** Throws what getInputMapping does, which varies by release. */
  Spec(Session session, Spawn spawn, SpawnExecutionContext context) throws Exception {
    CommandEnvironment env = session.env;
    this.spawn = spawn;
    metadata = context.getInputMetadataProvider();
    execRoot = env.getExecRoot();
    tools = spawn.getToolFiles().toSet();
    addCommand();
    if (!Spawns.mayBeSandboxed(spawn)) {
      // As Bazel's local runner chooses it.
      String temporary = env.getClientEnv().getOrDefault("TMPDIR", "");
      addEntry(Action.ENV, "TMPDIR", temporary.isEmpty() ? "/tmp" : temporary);
    }
    addPlatform(session.remoteOptions);
    spawn.getOutputFiles().forEach(this::addOutput);
    action
        .string(Action.WORKSPACE, env.getWorkspace().getPathString())
        .string(Action.EXEC_ROOT, execRoot.getPathString())
        .string(Action.OUTPUT_BASE, env.getOutputBase().getPathString())
        .flag(Action.TRACKS_SOURCE_FOLDERS, TrackSourceDirectoriesFlag.trackSourceDirectories())
        .number(Action.TIMEOUT_MILLIS, context.getTimeout().toMillis());

    plainList = plainListOf(spawn);
    mapping =
        plainList == null ? context.getInputMapping(PathFragment.EMPTY_FRAGMENT, true) : Map.of();
    for (var entry : mapping.entrySet()) {
      addInput(entry.getKey().getPathString(), entry.getValue());
    }
  }

  KeyInputs keyInputs() {
    return new KeyInputs(
        () ->
            plainList == null
                ? mapping.entrySet().stream()
                    .map(entry -> new Placed(entry.getKey().getPathString(), entry.getValue()))
                : plainList.stream().map(input -> new Placed(input.getExecPathString(), input)),
        metadata);
  }

  int task() {
    return Spawns.mayBeSandboxed(spawn) ? Task.SANDBOXED : Task.UNSANDBOXED;
  }

  /** Adds the Action to a StrategyRequest, without the inputs that its reader remembers. */
  void addTo(Wire request, SentInputs sent) throws IOException {
    if (plainList != null) {
      SentInputs.Overlap overlap = sent.overlap(plainList, tools);
      if (encoded == null
          || encoded.first() != overlap.first()
          || encoded.last() != overlap.last()) {
        inputs.clear();
        for (ActionInput input : overlap.rest()) {
          addInput(input.getExecPathString(), input);
        }
        encoded = overlap;
      }
      sent.note(overlap, tools, request);
    }
    request.message(StrategyRequest.ACTION, action, inputs);
  }

  /** Bazel's own runners leave them in the execroot too. */
  void writeParameterFiles() throws ReflectiveOperationException {
    for (VirtualActionInput file : parameterFiles) {
      Releases.writeToExecRoot(file, execRoot);
    }
  }

  /**
   * Bazel's mapping is a sorted tree, which costs more to build than all else that is done here.
   * Without a sandbox a virtual input is sent in another form, so that list cannot be remembered.
   */
  private static List<? extends ActionInput> plainListOf(Spawn spawn)
      throws ReflectiveOperationException {
    if (!Spawns.mayBeSandboxed(spawn)
        || !spawn.getPathMapper().isNoop()
        || Releases.hasRunfilesBesideInputs(spawn)) {
      return null;
    }
    List<? extends ActionInput> list = spawn.getInputFiles().toList();
    for (ActionInput input : list) {
      if (standsForOthers(input)) {
        return null;
      }
    }
    return list;
  }

  private void addPlatform(RemoteOptions options) throws ExecException {
    var platform = PlatformUtils.getPlatformProto(spawn, options);
    if (platform != null) {
      platform
          .getPropertiesList()
          .forEach(p -> addEntry(Action.PLATFORM, p.getName(), p.getValue()));
    }
  }

  private void addCommand() {
    if (spawn.getTargetLabel() != null) {
      action.string(Action.LABEL, spawn.getTargetLabel().toString());
    }
    action.string(Action.MNEMONIC, spawn.getMnemonic());
    spawn.getArguments().forEach(argument -> action.string(Action.ARGS, argument));
    spawn.getExecutionInfo().forEach((tag, value) -> addEntry(Action.EXECUTION_INFO, tag, value));
    for (Map.Entry<String, String> variable : spawn.getEnvironment().entrySet()) {
      // As with Bazel's own runners, the sandbox chooses TMPDIR.
      if (!variable.getKey().equals("TMPDIR")) {
        addEntry(Action.ENV, variable.getKey(), variable.getValue());
      }
    }
  }

  private void addEntry(int field, String key, String value) {
    action.message(field, part.clear().string(Wire.MAP_KEY, key).string(Wire.MAP_VALUE, value));
  }

  /** Tree artifacts, filesets and runfiles trees are special artifacts. */
  private static boolean standsForOthers(ActionInput input) {
    return input instanceof SpecialArtifact
        || input instanceof Artifact artifact && Releases.isMiddleman(artifact);
  }

  private void addInput(String path, ActionInput input) throws IOException {
    part.clear().string(Input.PATH, path);
    if (input instanceof VirtualActionInput virtual) {
      addVirtual(virtual);
    } else if (input.isSymlink()) {
      Path link = execRoot.getRelative(input.getExecPath());
      part.string(Input.SYMLINK_TARGET, link.readSymbolicLink().getPathString());
    } else {
      if (!path.equals(input.getExecPathString())) {
        part.string(Input.SOURCE, input.getExecPathString());
      }
      part.flag(Input.DIRECTORY, isTree(input));
      byte[] digest = digestOf(input, metadata);
      if (digest != null) {
        part.fixed(Input.DIGEST, digest);
      }
    }
    inputs.message(Action.INPUTS, part.flag(Input.TOOL, tools.contains(input)));
  }

  private void addVirtual(VirtualActionInput input) throws IOException {
    byte[] content = contentOf(input);
    if (!Spawns.mayBeSandboxed(spawn)) { // Untraced has it written to the execroot
      part.fixed(Input.DIGEST, Hashing.sha256().hashBytes(content).asBytes());
      return;
    }
    part.bytes(Input.CONTENT, content);
    if (input instanceof ParamFileActionInput) {
      parameterFiles.add(input);
    }
  }

  private void addOutput(ActionInput output) {
    String path = spawn.getPathMapper().map(output.getExecPath()).getPathString();
    part.clear()
        .string(Output.PATH, path)
        .flag(Output.DIRECTORY, isTree(output))
        .flag(Output.OPTIONAL, !spawn.isMandatoryOutput(output))
        .flag(Output.SYMLINK, output.isSymlink());
    if (!path.equals(output.getExecPathString())) {
      part.string(Output.DESTINATION, output.getExecPathString());
    }
    action.message(Action.OUTPUTS, part);
  }

  /** Null unless it is a file. */
  static byte[] digestOf(ActionInput input, InputMetadataProvider metadata) throws IOException {
    FileArtifactValue value = metadata.getInputMetadata(input);
    return value != null && value.getType().isFile() ? value.getDigest() : null;
  }

  static byte[] contentOf(VirtualActionInput input) throws IOException {
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    input.writeTo(content);
    return content.toByteArray();
  }

  static boolean isTree(ActionInput input) {
    return input instanceof SpecialArtifact artifact && artifact.isTreeArtifact();
  }
}
