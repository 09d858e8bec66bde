package spinney;

import com.google.devtools.build.lib.actions.ActionInput;
import com.google.devtools.build.lib.actions.Artifact;
import com.google.devtools.build.lib.actions.Artifact.SpecialArtifact;
import com.google.devtools.build.lib.actions.CommandLines.ParamFileActionInput;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.cache.VirtualActionInput;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.vfs.Path;
import com.google.devtools.build.lib.vfs.PathFragment;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Translates one spawn into an Action. The numbers are the fields of proto/action.proto. */
final class Spec {
  private static final int LABEL = 2, MNEMONIC = 3, ARGS = 4, ENV = 5, WORKSPACE = 6;
  private static final int EXEC_ROOT = 7, OUTPUT_BASE = 8, INPUTS = 9, OUTPUTS = 10;
  private static final int TIMEOUT_MILLIS = 11, EXECUTION_INFO = 12;
  private static final int KEY = 1, VALUE = 2;
  private static final int PATH = 1, SOURCE = 2, CONTENT = 3, SYMLINK_TARGET = 4;
  private static final int INPUT_DIRECTORY = 5, TOOL = 6;
  private static final int OUTPUT_DIRECTORY = 2, OPTIONAL = 3, SYMLINK = 4, DESTINATION = 5;

  private final Wire action = new Wire();
  private final Wire part = new Wire();
  private final Spawn spawn;
  private final Path execRoot;
  private final Set<? extends ActionInput> tools;

  private Spec(Spawn spawn, Path execRoot) {
    this.spawn = spawn;
    this.execRoot = execRoot;
    this.tools = spawn.getToolFiles().toSet();
  }

  /** Throws what getInputMapping does, which differs between releases. */
  static Wire encode(CommandEnvironment env, Spawn spawn, SpawnExecutionContext context)
      throws Exception {
    Spec spec = new Spec(spawn, env.getExecRoot());
    spec.addCommand();
    spec.addInputs(context);
    spawn.getOutputFiles().forEach(spec::addOutput);
    return spec.action
        .string(WORKSPACE, env.getWorkspace().getPathString())
        .string(EXEC_ROOT, spec.execRoot.getPathString())
        .string(OUTPUT_BASE, env.getOutputBase().getPathString())
        .number(TIMEOUT_MILLIS, context.getTimeout().toMillis());
  }

  private void addCommand() {
    if (spawn.getTargetLabel() != null) {
      action.string(LABEL, spawn.getTargetLabel().toString());
    }
    action.string(MNEMONIC, spawn.getMnemonic());
    spawn.getArguments().forEach(argument -> action.string(ARGS, argument));
    spawn.getExecutionInfo().forEach((tag, value) -> addEntry(EXECUTION_INFO, tag, value));
    for (Map.Entry<String, String> variable : spawn.getEnvironment().entrySet()) {
      // As with Bazel's own runners, the sandbox chooses TMPDIR.
      if (!variable.getKey().equals("TMPDIR")) {
        addEntry(ENV, variable.getKey(), variable.getValue());
      }
    }
  }

  private void addEntry(int field, String key, String value) {
    action.message(field, part.clear().string(KEY, key).string(VALUE, value));
  }

  private void addInputs(SpawnExecutionContext context) throws Exception {
    List<? extends ActionInput> inputs = spawn.getInputFiles().toList();
    // Bazel's mapping is a sorted tree, which costs more to build than all else that is done here.
    if (spawn.getPathMapper().isNoop()
        && !Releases.hasRunfilesBesideInputs(spawn)
        && inputs.stream().noneMatch(Spec::standsForOthers)) {
      for (ActionInput input : inputs) {
        addInput(input.getExecPathString(), input);
      }
      return;
    }
    for (Map.Entry<PathFragment, ActionInput> entry :
        context.getInputMapping(PathFragment.EMPTY_FRAGMENT, true).entrySet()) {
      addInput(entry.getKey().getPathString(), entry.getValue());
    }
  }

  /** Tree artifacts, filesets and runfiles trees are special artifacts. */
  private static boolean standsForOthers(ActionInput input) {
    return input instanceof SpecialArtifact
        || input instanceof Artifact artifact && Releases.isMiddleman(artifact);
  }

  private void addInput(String path, ActionInput input)
      throws IOException, ReflectiveOperationException {
    part.clear().string(PATH, path);
    if (input instanceof VirtualActionInput virtual) {
      ByteArrayOutputStream content = new ByteArrayOutputStream();
      virtual.writeTo(content);
      part.bytes(CONTENT, content.toByteArray());
      if (virtual instanceof ParamFileActionInput) {
        Releases.writeToExecRoot(virtual, execRoot); // Bazel's own runners leave them there too
      }
    } else if (input.isSymlink()) {
      Path link = execRoot.getRelative(input.getExecPath());
      part.string(SYMLINK_TARGET, link.readSymbolicLink().getPathString());
    } else {
      if (!path.equals(input.getExecPathString())) {
        part.string(SOURCE, input.getExecPathString());
      }
      part.flag(INPUT_DIRECTORY, isTree(input));
    }
    action.message(INPUTS, part.flag(TOOL, tools.contains(input)));
  }

  private void addOutput(ActionInput output) {
    String path = spawn.getPathMapper().map(output.getExecPath()).getPathString();
    part.clear()
        .string(PATH, path)
        .flag(OUTPUT_DIRECTORY, isTree(output))
        .flag(OPTIONAL, !spawn.isMandatoryOutput(output))
        .flag(SYMLINK, output.isSymlink());
    if (!path.equals(output.getExecPathString())) {
      part.string(DESTINATION, output.getExecPathString());
    }
    action.message(OUTPUTS, part);
  }

  private static boolean isTree(ActionInput input) {
    return input instanceof SpecialArtifact artifact && artifact.isTreeArtifact();
  }
}
