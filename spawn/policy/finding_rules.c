#include "spawn/policy/finding_rules.h"

#define ERROR FINDING__LEVEL__ERROR
#define WARNING FINDING__LEVEL__WARNING
#define NOTE FINDING__LEVEL__NOTE

const RuleSummary finding_rules[RULE_COUNT] = {
    [RULE_CONFIG_DISCOVERY] = {"config-discovery", WARNING,
                               "A tool's upward search found undeclared settings."},
    [RULE_UNDECLARED_READ] = {"undeclared-read", ERROR,
                              "A source or generated file was read that is not an input."},
    [RULE_HOME_READ] = {"home-read", ERROR, "A file in the home folder was read."},
    [RULE_MISSING_INPUT] = {"missing-input", ERROR,
                            "The action failed for want of a file that is not an input."},
    [RULE_INPUT_WRITE] = {"input-write", ERROR, "The action tried to change one of its inputs."},
    [RULE_WRITE_DENIED] = {"write-denied", ERROR, "The sandbox blocked a write."},
    [RULE_MISSING_OUTPUT] = {"missing-output", ERROR,
                             "The action succeeded without making a declared output."},
    [RULE_DANGLING_OUTPUT] = {"dangling-output", ERROR,
                              "An output is a link into the sandbox, or to nothing."},
    [RULE_NETWORK_ACCESS] = {"network-access", ERROR,
                             "The action reached for the network without requires-network."},
    [RULE_PROBABLE_MISSING_INPUT] = {"probable-missing-input", WARNING,
                                     "The action failed, and names a file that is not an input."},
    [RULE_HOST_FALLBACK] = {"host-fallback", WARNING,
                            "The host's file was used in place of one that is not an input."},
    [RULE_UNDECLARED_STAT] = {"undeclared-stat", WARNING,
                              "A source file was probed that is not an input."},
    [RULE_ABSENT_INPUT] = {"absent-input", WARNING,
                           "The action did without a file that exists and is not an input."},
    [RULE_SOURCE_LISTING] = {"source-listing", WARNING, "A real source folder was listed."},
    [RULE_INPUT_REPLACED] = {"input-replaced", WARNING, "An input's link was removed or replaced."},
    [RULE_LINK_NOT_FOLLOWED] = {"link-not-followed", WARNING,
                                "A tool treated inputs as links, and never read them."},
    [RULE_SHARED_RENAME] = {"shared-rename", WARNING,
                            "A folder that the forest shares with others could not be renamed."},
    [RULE_SANDBOX_DIFFERENCE] = {"sandbox-difference", WARNING,
                                 "A failed action met something that linux-sandbox allows."},
    [RULE_UNOWNED_HOST_READ] = {"unowned-host-read", WARNING,
                                "A host file was read that no package owns."},
    [RULE_HOST_DEPENDENCY] = {"host-dependency", NOTE, "The action used a package of the host."},
    [RULE_PATH_RULE] = {"path-rule", ERROR,
                        "A path was used that a path_rule warns of or forbids."},
    [RULE_PREFIX_RULE] = {"prefix-rule", ERROR,
                          "A program ran where its prefix_rule could not apply."},
    [RULE_MISSING_HOST_FILE] =
        {"missing-host-file", ERROR,
         "The action failed for want of a program or a library that the host lacks."},
    [RULE_HIDDEN_BY_SANDBOX] =
        {"hidden-by-sandbox", ERROR,
         "The action failed for want of a file that the host has and the sandbox hides."},
    [RULE_HOST_LIBRARY] = {"host-library", WARNING,
                           "A header, library or module of the host was built in or loaded."},
    [RULE_SHARED_STATE] = {"shared-state", WARNING,
                           "State was used that outlives the action, or that others share."},
    [RULE_LEAKED_PATH] =
        {"leaked-path", WARNING,
         "The absolute path of a sandbox, the output base or the workspace got out."},
    [RULE_LEAKED_PROCESS] = {"leaked-process", WARNING,
                             "A process that had to be killed was still writing an output."},
    [RULE_UNWATCHED_READ] = {"unwatched-read", WARNING,
                             "A repository rule's command read a file that Bazel does not watch."},
    [RULE_VARYING_OUTPUT] = {"varying-output", ERROR,
                             "An output changed although nothing declared did."},
    [RULE_MISSING_VARIABLE] = {"missing-variable", ERROR,
                               "The action failed for want of a variable of the user's shell."},
    [RULE_KEPT_BY_WORKER] = {"kept-by-worker", ERROR,
                             "A persistent worker did not read an input again after it changed."},
    [RULE_MISPLACED_INPUT] = {"misplaced-input", ERROR,
                              "What the action wanted is there, under another name, path or mode."},
    [RULE_MACHINE_SPECIFIC_INPUT] = {"machine-specific-input", WARNING,
                                     "An input differs on every machine, and so does the key."},
    [RULE_HOST_PROCESSOR] = {"host-processor", WARNING,
                             "An output was built for this machine's processor."},
    [RULE_UNEXPLAINED_FAILURE] = {"unexplained-failure", NOTE,
                                  "The action failed, and its trace shows no cause."},
};

Strings finding_rules_selectable(Arena *arena)
{
    Strings names = {0};
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        if (rule != RULE_PATH_RULE)
            strings_add(arena, &names, finding_rules[rule].name);
    return names;
}
