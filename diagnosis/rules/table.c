/*
 * Every rule that reads the trace. The more specific come first, and so do those that explain a
 * failure from evidence rather than guess at it. reporter.h says how the earlier ones win.
 *
 * These are never findings:
 *   - reading an input by any route, and probing the links and folders on the way to one;
 *   - looking for a file that exists nowhere, unless that explains a failure;
 *   - using a file that the action created or truncated (renaming or appending is not enough);
 *   - making a folder that exists, removing a file that does not, a blocked write to __pycache__;
 *   - Python's one listing of a folder on its import path;
 *   - an output of an earlier build, and a probe for a runfiles manifest;
 *   - absent sockets, the C library's own sockets, and what the host's own programs load.
 *
 * These may be real dependencies, but look like correct code in a trace, and are at most notes:
 *   - going by the types in a listing, unless the tool is known to skip links and read no input;
 *   - a stat or a `cp -a` of an input that the action also read;
 *   - a miss of a source that the action then makes, or finds declared under the same name;
 *   - a Python script that probes a real folder, lists it once and then imports something;
 *   - a probe of a folder in bazel-out or the home folder, or for node_modules or site-packages;
 *   - a miss beside a copy of a source that the action renamed, or unpacked from an archive;
 *   - a link in a folder input, which staging follows when inputs are real files;
 *   - a packaged library outside the known folders, or a versioned one on a linker's command line.
 */
#include "diagnosis/rules/rule.h"

/* The reasons that several rows give. */
#define CHANGES_REAL_FILE "Without a sandbox, this changes the real file."
#define DECLARED_ALREADY "Declaring it again would not help."
#define INPUTS_ARE_LINKS "Inputs are links in the sandbox, so the output may lack their contents."
#define IS_HIDDEN "Without a sandbox it would be found."
#define WHO_BUILDS "The result depends on who builds it."
#define WOULD_BE_FOUND "Without a sandbox it would be found, and the result may be different."

_Static_assert(RULE_COUNT <= 64, "FindingRule.yields_to has a bit for each rule");

const FindingRule rule_table[] = {
    {RULE_CONFIG_DISCOVERY, FOR_ACTIONS,
     "It steers the tool, and editing it will not rerun this action under plain Bazel.",
     OBSERVED_ESCAPE, .judge = judge_config_discovery},
    {RULE_UNDECLARED_READ, FOR_ACTIONS, "Editing it will not rerun this action under plain Bazel.",
     OBSERVED_ESCAPE, .judge = judge_undeclared_read, .review = review_output_links},
    {RULE_HOME_READ, FOR_ACTIONS, WHO_BUILDS, OBSERVED_ESCAPE, .judge = judge_home_read},
    {RULE_HOME_READ, FOR_ACTIONS, WHO_BUILDS, OBSERVED_ESCAPE, .judge = judge_home_probe,
     .yields_to = RULE_BIT(UNDECLARED_READ) | RULE_BIT(HOME_READ)},
    {RULE_MISSING_INPUT, FOR_ACTIONS, "The sandbox holds only declared inputs.", OBSERVED_MISS,
     .judge = judge_missing_input, .review = review_missed_imports},
    {RULE_INPUT_WRITE, FOR_ACTIONS, CHANGES_REAL_FILE, OBSERVED_CHANGE, .judge = judge_input_write},
    {RULE_WRITE_DENIED, FOR_ACTIONS | FOR_EXEC, "", OBSERVED_CHANGE, .judge = judge_write_denied},
    {RULE_WRITE_DENIED, FOR_EXEC, "", OBSERVED_FAILURE, .judge = judge_write_test},
    {RULE_WRITE_DENIED, FOR_EXEC, "", OBSERVED_CHANGE, .judge = judge_lack_of_capabilities},
    {RULE_MISSING_OUTPUT, FOR_ACTIONS, "Only declared outputs leave the sandbox.",
     .review = review_missing_outputs},
    {RULE_DANGLING_OUTPUT, FOR_ACTIONS, "Whatever uses the output will find nothing there.",
     .review = review_dangling_outputs},
    {RULE_NETWORK_ACCESS, FOR_ACTIONS | FOR_EXEC,
     "The result depends on something that Bazel cannot see.", OBSERVED_CONNECTION,
     .judge = judge_network_access},
    {RULE_LEAKED_PATH, FOR_ACTIONS,
     "One of its inputs holds a path that meant something only while it was made.",
     .review = review_other_sandboxes},
    {RULE_MISPLACED_INPUT, FOR_ACTIONS, DECLARED_ALREADY, OBSERVED_FAILURE,
     .judge = judge_misplaced_library},
    {RULE_MISPLACED_INPUT, FOR_ACTIONS, DECLARED_ALREADY, OBSERVED_FOREST_FAILURE,
     .judge = judge_input_mode},
    {RULE_MISPLACED_INPUT, FOR_ACTIONS, DECLARED_ALREADY, OBSERVED_FOREST_FAILURE,
     .judge = judge_empty_folder},
    {RULE_HIDDEN_BY_SANDBOX, FOR_ACTIONS | FOR_EXEC, IS_HIDDEN, OBSERVED_FAILURE,
     .judge = judge_hidden_by_sandbox},
    {RULE_MISSING_VARIABLE, FOR_ACTIONS, "An action does not get the PATH of your shell.",
     OBSERVED_FAILURE, .judge = judge_program_off_path},
    {RULE_MISSING_HOST_FILE, FOR_ACTIONS, "It works only on machines that happen to have it.",
     OBSERVED_FAILURE, .judge = judge_missing_host_file},
    {RULE_SHARED_STATE, FOR_ACTIONS,
     "The result may depend on what ran before, or runs at the same time.",
     .review = review_shared_paths},
    {RULE_SHARED_STATE, FOR_ACTIONS,
     "Two actions that do so at the same time collide, or talk to each other.",
     .review = review_fixed_ports},
    {RULE_LINK_NOT_FOLLOWED, FOR_ACTIONS, INPUTS_ARE_LINKS, OBSERVED_LINK_SEEN,
     .judge = judge_link_not_followed},
    {RULE_PROBABLE_MISSING_INPUT, FOR_ACTIONS,
     "The sandbox holds only declared inputs. An audit would put this guess to the test.",
     .review = review_probable_missing_inputs},
    {RULE_MISPLACED_INPUT, FOR_ACTIONS, "Declaring it is not enough.", OBSERVED_FOREST_FAILURE,
     .judge = judge_other_path, .review = review_other_module_paths},
    {RULE_LINK_NOT_FOLLOWED, FOR_ACTIONS, INPUTS_ARE_LINKS, OBSERVED_LINK_REFUSED,
     .judge = judge_link_refused},
    {RULE_LINK_NOT_FOLLOWED, FOR_ACTIONS, INPUTS_ARE_LINKS, OBSERVED_LINK_SEEN,
     .judge = judge_links_skipped},
    {RULE_HIDDEN_BY_SANDBOX, FOR_EXEC, IS_HIDDEN, OBSERVED_FAILURE, .judge = judge_harmless_denial},
    {RULE_HIDDEN_BY_SANDBOX, FOR_ACTIONS, IS_HIDDEN, .review = review_hidden_paths},
    {RULE_SANDBOX_DIFFERENCE, FOR_ACTIONS, "Under Bazel's linux-sandbox this may work.",
     .review = review_sandbox_differences},
    {RULE_HOST_FALLBACK, FOR_ACTIONS, "Without a sandbox, the result would be different.",
     OBSERVED_MISS, .judge = judge_host_fallback, .review = review_host_fallbacks},
    {RULE_SOURCE_LISTING, FOR_ACTIONS,
     "Adding a file to it will not rerun this action under plain Bazel.", OBSERVED_ESCAPE,
     .judge = judge_source_listing, .review = review_source_folders,
     .yields_to = RULE_BIT(UNDECLARED_READ) | RULE_BIT(HOME_READ) | RULE_BIT(SOURCE_LISTING)},
    {RULE_UNDECLARED_STAT, FOR_ACTIONS, "Removing it will not rerun this action under plain Bazel.",
     OBSERVED_ESCAPE, .judge = judge_undeclared_stat,
     .yields_to = RULE_BIT(UNDECLARED_READ) | RULE_BIT(WRITE_DENIED) | RULE_BIT(SOURCE_LISTING)},
    {RULE_ABSENT_INPUT, FOR_ACTIONS, WOULD_BE_FOUND, OBSERVED_MISS, .judge = judge_absent_input,
     .yields_to = RULE_BIT(UNDECLARED_READ) | RULE_BIT(CONFIG_DISCOVERY) | RULE_BIT(MISSING_INPUT) |
                  RULE_BIT(PROBABLE_MISSING_INPUT) | RULE_BIT(HOST_FALLBACK)},
    {RULE_ABSENT_INPUT, FOR_ACTIONS, WOULD_BE_FOUND, OBSERVED_FOLDER_MISS,
     .judge = judge_absent_folder},
    {RULE_INPUT_REPLACED, FOR_ACTIONS, CHANGES_REAL_FILE, OBSERVED_CHANGE,
     .judge = judge_input_replaced},
    {RULE_SHARED_RENAME, FOR_ACTIONS,
     "Large subtrees are mounted from a cache, and their folders cannot move.", OBSERVED_CHANGE,
     .judge = judge_shared_rename},
    {RULE_LEAKED_PATH, FOR_ACTIONS,
     "It differs from one build or machine to the next, and so misses the cache.",
     .review = review_embedded_paths},
    {RULE_MACHINE_SPECIFIC_INPUT, FOR_ACTIONS,
     "The action has another key on every machine, and so misses the cache.",
     .review = review_machine_specific_inputs},
    {RULE_HOST_PROCESSOR, FOR_ACTIONS,
     "The processor is in no key, so a cached output may crash on another machine.",
     .review = review_host_processor},
    {RULE_LEAKED_PROCESS, FOR_ACTIONS,
     "The output is cut short wherever that process happened to be.",
     .review = review_leaked_processes},
    {RULE_UNOWNED_HOST_READ, FOR_ACTIONS, "Another machine is unlikely to have the same file.",
     OBSERVED_HOST, .judge = judge_unowned_host_read,
     .yields_to = RULE_BIT(CONFIG_DISCOVERY) | RULE_BIT(SHARED_STATE)},
    {RULE_HOST_LIBRARY, FOR_ACTIONS,
     "Another machine may lack it, and upgrading it will not rerun this action under plain Bazel.",
     .review = review_host_libraries},
    {RULE_UNWATCHED_READ, FOR_FETCHES, "Editing it will not fetch the repository again.",
     .review = review_unwatched_reads},
    {RULE_HOST_DEPENDENCY, FOR_ACTIONS | FOR_FETCHES,
     "Upgrading it will not rerun this action under plain Bazel.",
     .review = review_host_dependencies},
    {RULE_MISSING_VARIABLE, FOR_ACTIONS,
     "Run again with your value, it succeeded. Passing it on makes it part of the cache key.",
     .review = review_needed_variables},
    {RULE_KEPT_BY_WORKER, FOR_ACTIONS,
     "After an edit, a worker that is still running uses the old contents.",
     .review = review_kept_inputs},
    {RULE_VARYING_OUTPUT, FOR_ACTIONS, "Everything that depends on it misses the cache.",
     .review = review_variations},
    {0},
};
