/*
 * The one list of the rules that give findings: the id, the name, the usual level and a summary.
 * docs/findings.md describes each. Whoever includes this defines FINDING_RULE first.
 */
FINDING_RULE(RULE_CONFIG_DISCOVERY, "config-discovery", WARNING,
             "A tool's upward search found undeclared settings.")
FINDING_RULE(RULE_UNDECLARED_READ, "undeclared-read", ERROR,
             "A source or generated file was read that is not an input.")
FINDING_RULE(RULE_HOME_READ, "home-read", ERROR, "A file in the home folder was read.")
FINDING_RULE(RULE_MISSING_INPUT, "missing-input", ERROR,
             "The action failed for want of a file that is not an input.")
FINDING_RULE(RULE_INPUT_WRITE, "input-write", ERROR,
             "The action tried to change one of its inputs.")
FINDING_RULE(RULE_WRITE_DENIED, "write-denied", ERROR, "The sandbox blocked a write.")
FINDING_RULE(RULE_MISSING_OUTPUT, "missing-output", ERROR,
             "The action succeeded without making a declared output.")
FINDING_RULE(RULE_DANGLING_OUTPUT, "dangling-output", ERROR,
             "An output is a link into the sandbox, or to nothing.")
FINDING_RULE(RULE_NETWORK_ACCESS, "network-access", ERROR,
             "The action reached for the network without requires-network.")
FINDING_RULE(RULE_PROBABLE_MISSING_INPUT, "probable-missing-input", WARNING,
             "The action failed, and names a file that is not an input.")
FINDING_RULE(RULE_HOST_FALLBACK, "host-fallback", WARNING,
             "The host's file was used in place of one that is not an input.")
FINDING_RULE(RULE_UNDECLARED_STAT, "undeclared-stat", WARNING,
             "A source file was probed that is not an input.")
FINDING_RULE(RULE_ABSENT_INPUT, "absent-input", WARNING,
             "The action did without a file that exists and is not an input.")
FINDING_RULE(RULE_SOURCE_LISTING, "source-listing", WARNING, "A real source folder was listed.")
FINDING_RULE(RULE_INPUT_REPLACED, "input-replaced", WARNING,
             "An input's link was removed or replaced.")
FINDING_RULE(RULE_LINK_NOT_FOLLOWED, "link-not-followed", WARNING,
             "A tool treated inputs as links, and never read them.")
FINDING_RULE(RULE_SHARED_RENAME, "shared-rename", WARNING,
             "A folder that the forest shares with others could not be renamed.")
FINDING_RULE(RULE_SANDBOX_DIFFERENCE, "sandbox-difference", WARNING,
             "A failed action met something that linux-sandbox allows.")
FINDING_RULE(RULE_UNOWNED_HOST_READ, "unowned-host-read", WARNING,
             "A host file was read that no package owns.")
FINDING_RULE(RULE_HOST_DEPENDENCY, "host-dependency", NOTE,
             "The action used a package of the host.")
FINDING_RULE(RULE_PATH_RULE, "path-rule", ERROR,
             "A path was used that a path_rule warns of or forbids.")
FINDING_RULE(RULE_PREFIX_RULE, "prefix-rule", ERROR,
             "A program ran where its prefix_rule could not apply.")
FINDING_RULE(RULE_MISSING_HOST_FILE, "missing-host-file", ERROR,
             "The action failed for want of a program or a library that the host lacks.")
FINDING_RULE(RULE_HIDDEN_BY_SANDBOX, "hidden-by-sandbox", ERROR,
             "The action failed for want of a file that the host has and the sandbox hides.")
FINDING_RULE(RULE_HOST_LIBRARY, "host-library", WARNING,
             "A header, library or module of the host was built in or loaded.")
FINDING_RULE(RULE_SHARED_STATE, "shared-state", WARNING,
             "State was used that outlives the action, or that others share.")
FINDING_RULE(RULE_LEAKED_PATH, "leaked-path", WARNING,
             "The absolute path of a sandbox, the output base or the workspace got out.")
FINDING_RULE(RULE_LEAKED_PROCESS, "leaked-process", WARNING,
             "A process that had to be killed was still writing an output.")
FINDING_RULE(RULE_UNWATCHED_READ, "unwatched-read", WARNING,
             "A repository rule's command read a file that Bazel does not watch.")
FINDING_RULE(RULE_VARYING_OUTPUT, "varying-output", ERROR,
             "An output changed although nothing declared did.")
FINDING_RULE(RULE_MISSING_VARIABLE, "missing-variable", ERROR,
             "The action failed for want of a variable of the user's shell.")
FINDING_RULE(RULE_KEPT_BY_WORKER, "kept-by-worker", ERROR,
             "A persistent worker did not read an input again after it changed.")
FINDING_RULE(RULE_MISPLACED_INPUT, "misplaced-input", ERROR,
             "What the action wanted is there, under another name, path or mode.")
FINDING_RULE(RULE_MACHINE_SPECIFIC_INPUT, "machine-specific-input", WARNING,
             "An input differs on every machine, and so does the key.")
FINDING_RULE(RULE_HOST_PROCESSOR, "host-processor", WARNING,
             "An output was built for this machine's processor.")
FINDING_RULE(RULE_UNEXPLAINED_FAILURE, "unexplained-failure", NOTE,
             "The action failed, and its trace shows no cause.")
#undef FINDING_RULE
