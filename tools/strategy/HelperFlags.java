package spinney;

import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.actions.Spawns;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.sandbox.SandboxOptions;
import com.google.devtools.build.lib.vfs.Path;
import com.google.devtools.common.options.Options;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** Translates Bazel's flags into those of `spinney strategy`. */
final class HelperFlags {
  /** Sandbox flags go by their names here, since each release has some that others lack. */
  private static final Map<String, String> SWITCHES =
      Map.of(
          "sandbox_debug", "--keep",
          "sandbox_fake_hostname", "--fake-hostname",
          "sandbox_fake_username", "--fake-username",
          "sandbox_explicit_pseudoterminal", "--pseudoterminal");

  private static final Map<String, String> LISTS =
      Map.of(
          "sandbox_writable_path", "--writable",
          "sandbox_tmpfs_path", "--tmpfs",
          "sandbox_block_path", "--hide");

  /** These take mounts. Without namespaces, Bazel's own sandbox passes over them too. */
  private static final Set<String> MOUNTS =
      Set.of(
          "experimental_use_hermetic_linux_sandbox",
          "incompatible_sandbox_hermetic_tmp",
          "sandbox_add_mount_pair",
          "sandbox_block_path",
          "sandbox_tmpfs_path");

  /** These tune how Bazel keeps its own sandboxes, and change nothing that an action sees. */
  private static final Set<String> HOUSEKEEPING =
      Set.of(
          "experimental_inmemory_sandbox_stashes",
          "experimental_sandbox_async_tree_delete_idle_threads",
          "ignore_unsupported_sandboxing",
          "reuse_sandbox_directories");

  private final List<String> common = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final CommandEnvironment env;
  private final SandboxOptions sandbox;
  private Path sandboxBase;
  private String profile;
  private boolean loopback = true;

  HelperFlags(CommandEnvironment env, SpinneyOptions options) {
    this.env = env;
    sandbox = env.getOptions().getOptions(SandboxOptions.class);
    sandboxBase = env.getOutputBase().getRelative(Schema.STORE_SANDBOXES);
    profile = options.profile;
    Map<String, Object> defaults = Options.getDefaults(SandboxOptions.class).asMap();
    new TreeMap<>(sandbox.asMap())
        .forEach(
            (name, value) -> {
              if (Objects.equals(value, defaults.get(name)) || HOUSEKEEPING.contains(name)) {
                return;
              }
              if (options.backend.equals("auto") && MOUNTS.contains(name)) {
                warnings.add("--%s has no effect without namespaces".formatted(name));
              } else {
                translate(name, value);
              }
            });
    add("--sandbox-base", sandboxBase);
    add("--profile", profile);
    options.toolchainRoots.forEach(root -> add("--toolchain-root", inWorkspace(env, root)));
    add("--records", inWorkspace(env, options.records));
    add("--fail-on", options.failOn);
    add("--stage", options.stage);
    common.addAll(forTracing(env, options));
    // Landlock cannot give an action a /tmp of its own. And where "auto" had to choose it, Bazel
    // itself would run the action with no read-only folder at all.
    add("--writable", Map.of("landlock", "/tmp", "auto", "/").getOrDefault(options.backend, ""));
  }

  /** The flags that also hold for a command without a sandbox. */
  static List<String> forTracing(CommandEnvironment env, SpinneyOptions options) {
    List<String> flags = new ArrayList<>();
    add(flags, "--policy", inWorkspace(env, options.policy));
    add(flags, "--tracer", options.tracer);
    // Admission leaves "auto" only on a host that has no namespaces.
    add(flags, "--backend", options.backend.equals("auto") ? "landlock" : options.backend);
    return flags;
  }

  /** About the flags that cannot be honoured. */
  List<String> warnings() {
    return warnings;
  }

  /** Those that hold for every action. */
  List<String> common() {
    return common;
  }

  Path sandboxBase() {
    return sandboxBase;
  }

  List<String> of(Spawn spawn) {
    List<String> flags = new ArrayList<>(common);
    String temporary = spawn.getEnvironment().getOrDefault("TEST_TMPDIR", "");
    if (temporary.startsWith("/")) {
      flags.add("--writable=" + temporary);
    }
    if (spawn.getArguments().contains("--wrapper_script_flag=--debug")) {
      flags.add("--network=shared"); // --java_debug waits for a debugger to connect
    } else if (!loopback && !Spawns.requiresNetwork(spawn, sandbox.defaultSandboxAllowNetwork)) {
      flags.add("--network=none");
    }
    return flags;
  }

  /** For a flag that is not at its default. */
  private void translate(String name, Object value) {
    if (SWITCHES.containsKey(name)) {
      common.add(SWITCHES.get(name));
    } else if (LISTS.containsKey(name)) {
      ((List<?>) value).forEach(path -> add(LISTS.get(name), path));
    } else {
      switch (name) {
        case "sandbox_base" -> sandboxBase = ownFolderIn(sandbox.sandboxBase);
        case "sandbox_add_mount_pair" -> sandbox.sandboxAdditionalMounts.forEach(this::addMount);
        case "incompatible_sandbox_hermetic_tmp" -> addMount(Map.entry("/tmp", "/tmp"));
        case "sandbox_default_allow_network" -> add("--default-network", "loopback");
        case "sandbox_enable_loopback_device" -> loopback = false;
        case "experimental_use_hermetic_linux_sandbox" -> {
          profile = profile.isEmpty() ? "hermetic" : profile;
          warnings.add("--%s is replaced by the profile \"%s\"".formatted(name, profile));
        }
        default -> warnings.add("--%s has no effect on the actions that it runs".formatted(name));
      }
    }
  }

  /** Output bases may share a --sandbox_base. */
  private Path ownFolderIn(String base) {
    int key = env.getOutputBase().getPathString().hashCode();
    return env.getWorkspace().getRelative(base).getChild("spinney-sandbox.%08x".formatted(key));
  }

  private void addMount(Map.Entry<String, String> pair) {
    add("--bind", pair.getKey().replace(":", "\\:") + ":" + pair.getValue().replace(":", "\\:"));
    if (pair.getValue().equals("/tmp")) {
      add("--writable", "/tmp"); // as it always is in Bazel's sandbox
    }
  }

  static String inWorkspace(CommandEnvironment env, String path) {
    return path.isEmpty() ? "" : env.getWorkspace().getRelative(path).getPathString();
  }

  private void add(String flag, Object value) {
    add(common, flag, value);
  }

  private static void add(List<String> flags, String flag, Object value) {
    if (!value.toString().isEmpty()) {
      flags.add(flag + "=" + value);
    }
  }
}
