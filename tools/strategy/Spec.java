package spinney;

import com.google.devtools.build.lib.actions.ActionInput;
import com.google.devtools.build.lib.actions.Artifact;
import com.google.devtools.build.lib.actions.Artifact.SpecialArtifact;
import com.google.devtools.build.lib.actions.CommandLines.ParamFileActionInput;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.Spawns;
import com.google.devtools.build.lib.actions.cache.VirtualActionInput;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.skyframe.TrackSourceDirectoriesFlag;
import com.google.devtools.build.lib.vfs.Path;
import com.google.devtools.build.lib.vfs.PathFragment;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import spinney.Schema.Action;
import spinney.Schema.Input;
import spinney.Schema.Output;
import spinney.Schema.StrategyRequest;

/** Translates one spawn into an Action. */
final class Spec {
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

  /** Adds the Action to a request. Throws what getInputMapping does, which varies by release. */
  static void encode(
      CommandEnvironment env,
      Spawn spawn,
      SpawnExecutionContext context,
      SentInputs sent,
      Wire request)
      throws Exception {
    Spec spec = new Spec(spawn, env.getExecRoot());
    spec.addCommand();
    if (!Spawns.mayBeSandboxed(spawn)) {
      // As Bazel's local runner chooses it.
      String temporary = env.getClientEnv().getOrDefault("TMPDIR", "");
      spec.addEntry(Action.ENV, "TMPDIR", temporary.isEmpty() ? "/tmp" : temporary);
    }
    spec.addInputs(context, sent, request);
    spawn.getOutputFiles().forEach(spec::addOutput);
    spec.action
        .string(Action.WORKSPACE, env.getWorkspace().getPathString())
        .string(Action.EXEC_ROOT, spec.execRoot.getPathString())
        .string(Action.OUTPUT_BASE, env.getOutputBase().getPathString())
        .flag(Action.TRACKS_SOURCE_FOLDERS, TrackSourceDirectoriesFlag.trackSourceDirectories())
        .number(Action.TIMEOUT_MILLIS, context.getTimeout().toMillis());
    request.message(StrategyRequest.ACTION, spec.action);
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

  private void addInputs(SpawnExecutionContext context, SentInputs sent, Wire request)
      throws Exception {
    SentInputs.Overlap overlap = sent.overlap(spawn.getInputFiles().toList(), tools);
    // Bazel's mapping is a sorted tree, which costs more to build than all else that is done here.
    // Without a sandbox a virtual input is sent in another form, so that list is not remembered.
    if (Spawns.mayBeSandboxed(spawn)
        && spawn.getPathMapper().isNoop()
        && !Releases.hasRunfilesBesideInputs(spawn)
        && overlap.rest().stream().noneMatch(Spec::standsForOthers)) {
      for (ActionInput input : overlap.rest()) {
        addInput(input.getExecPathString(), input);
      }
      sent.note(overlap, tools, request);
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
    part.clear().string(Input.PATH, path);
    if (input instanceof VirtualActionInput virtual) {
      if (!Spawns.mayBeSandboxed(spawn)) {
        action.message(Action.INPUTS, part); // Untraced has had it written to the execroot
        return;
      }
      ByteArrayOutputStream content = new ByteArrayOutputStream();
      virtual.writeTo(content);
      part.bytes(Input.CONTENT, content.toByteArray());
      if (virtual instanceof ParamFileActionInput) {
        Releases.writeToExecRoot(virtual, execRoot); // Bazel's own runners leave them there too
      }
    } else if (input.isSymlink()) {
      Path link = execRoot.getRelative(input.getExecPath());
      part.string(Input.SYMLINK_TARGET, link.readSymbolicLink().getPathString());
    } else {
      if (!path.equals(input.getExecPathString())) {
        part.string(Input.SOURCE, input.getExecPathString());
      }
      part.flag(Input.DIRECTORY, isTree(input));
    }
    action.message(Action.INPUTS, part.flag(Input.TOOL, tools.contains(input)));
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

  static boolean isTree(ActionInput input) {
    return input instanceof SpecialArtifact artifact && artifact.isTreeArtifact();
  }
}
