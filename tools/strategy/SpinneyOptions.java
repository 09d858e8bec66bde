package spinney;

import static com.google.devtools.common.options.OptionDocumentationCategory.EXECUTION_STRATEGY;
import static com.google.devtools.common.options.OptionDocumentationCategory.UNDOCUMENTED;
import static com.google.devtools.common.options.OptionEffectTag.EXECUTION;

import com.google.devtools.common.options.Converters.CommaSeparatedOptionListConverter;
import com.google.devtools.common.options.Option;
import com.google.devtools.common.options.OptionsBase;
import java.util.List;

/** Bazel's --spinney_* flags. The helper checks their values; empty leaves its default. */
public final class SpinneyOptions extends OptionsBase {
  @Option(
      name = "spinney",
      defaultValue = "false",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help =
          "Make Spinney the strategy \"sandboxed\". Workers, remote execution and all other"
              + " strategies stay as they are.")
  public boolean enabled;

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
      help = "The profile that confines actions: bazel, sealed, hermetic, or one of your own.")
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
          "error or warning: a finding of that level fails its action, in every build until it is"
              + " mended.")
  public String failOn;

  @Option(
      name = "spinney_baseline",
      defaultValue = "",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help = "The findings in this file, which `spinney audit` writes, are not shown or failed.")
  public String baseline;

  @Option(
      name = "spinney_observed_inputs",
      defaultValue = "true",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help =
          "Run an action again when a file that it used and did not declare has changed. Without"
              + " this, Bazel's keys and reruns are left alone.")
  public boolean observedInputs;

  @Option(
      name = "spinney_key_on_reads",
      defaultValue = "",
      converter = CommaSeparatedOptionListConverter.class,
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help =
          "For actions with these mnemonics, such as TestRunner, a change to a declared input that"
              + " the action never used reruns nothing.")
  public List<String> keyOnReads;

  @Option(
      name = "spinney_toolchain_root",
      defaultValue = "null",
      allowMultiple = true,
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help = "Show this folder to actions, and expect reads of it. May be repeated.")
  public List<String> toolchainRoots;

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
      help = "auto, symlink, files, cached-copy or copy: how inputs are staged.")
  public String stage;

  @Option(
      name = "spinney_backend",
      defaultValue = "",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help =
          "namespaces; the weaker landlock, for hosts without user namespaces; or auto, which takes"
              + " the first that works.")
  public String backend;

  @Option(
      name = "spinney_remote",
      defaultValue = "false",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help = "Also trace the actions that run on a remote executor. --spinney_fail_on implies it.")
  public boolean remote;

  @Option(
      name = "spinney_audit",
      defaultValue = "false",
      documentationCategory = UNDOCUMENTED,
      effectTags = EXECUTION,
      help = "Set by `spinney audit`: answer to every strategy's name, and trace fetches.")
  public boolean audit;

  @Option(
      name = "spinney_trace_fetches",
      defaultValue = "true",
      documentationCategory = EXECUTION_STRATEGY,
      effectTags = EXECUTION,
      help = "Whether fetches are traced. If not, an audit lists them as incomplete.")
  public boolean traceFetches;

  public SpinneyOptions() {}
}
