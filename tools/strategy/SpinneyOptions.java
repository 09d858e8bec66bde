package spinney;

import static com.google.devtools.common.options.OptionDocumentationCategory.EXECUTION_STRATEGY;
import static com.google.devtools.common.options.OptionDocumentationCategory.UNDOCUMENTED;
import static com.google.devtools.common.options.OptionEffectTag.EXECUTION;

import com.google.devtools.common.options.Option;
import com.google.devtools.common.options.OptionsBase;

/** Bazel's --spinney_* flags. The helper checks their values; empty leaves its default. */
public final class SpinneyOptions extends OptionsBase {
  @Option(
      name = "spinney_records",
      defaultValue = "",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help =
          "Store the Record of every action in this folder. By default only those of actions that"
              + " fail or have findings are stored, under the output base.")
  public String records;

  @Option(
      name = "spinney_profile",
      defaultValue = "",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help = "The profile that confines actions: bazel, hermetic, or one of your own.")
  public String profile;

  @Option(
      name = "spinney_policy",
      defaultValue = "",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help = "Load this policy file after the usual ones.")
  public String policy;

  @Option(
      name = "spinney_fail_on",
      defaultValue = "",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help =
          "error or warning: a finding of that level fails its action, which is then never cached.")
  public String failOn;

  @Option(
      name = "spinney_tracer",
      defaultValue = "",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help = "auto, ebpf, seccomp or none.")
  public String tracer;

  @Option(
      name = "spinney_stage",
      defaultValue = "",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help = "auto, symlink or copy: how inputs are staged.")
  public String stage;

  @Option(
      name = "spinney_backend",
      defaultValue = "",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help = "namespaces, or the weaker landlock for hosts without user namespaces.")
  public String backend;

  @Option(
      name = "spinney_audit",
      defaultValue = "false",
      documentationCategory = UNDOCUMENTED,
      effectTags = EXECUTION,
      help = "Set by `spinney audit`: answer to the names of Bazel's sandboxes, and keep quiet.")
  public boolean audit;

  public SpinneyOptions() {}
}
