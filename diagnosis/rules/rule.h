/* What several rules ask of the evidence, and the rules themselves. Their table is in table.c. */
#pragma once

#include "diagnosis/knowledge/names.h"
#include "diagnosis/rules/reporter.h"

/* Makes a note of a finding that comes from an upward search within one external repository. */
void rule_excuse_repository_search(const Evidence *evidence, Finding *finding,
                                   const Observation *observation);

/* Whether the action's command, its environment or the process has this variable or these flags. */
bool rule_is_set_already(const Evidence *evidence, const Access *access, const char *setting);

/* Whether the profile `sealed` is worth advising: it is not in use, and could be. */
bool rule_can_advise_sealed(const Evidence *evidence);

/* A fix, and after it that profile, if it is worth advising. */
const char *rule_or_sealed_profile(const Evidence *evidence, const char *fix);

/* Whether an argument of the process matches a glob, by itself or with the one after it. */
bool rule_has_argument(const Evidence *evidence, const Access *access, const char *const *globs,
                       size_t count);

/* The same for a list of globs in the process's own Tool. */
#define KNOWN_ARGUMENT(evidence, access, list)                                                     \
    rule_has_argument(evidence, access, evidence_tool(evidence, access)->list,                     \
                      evidence_tool(evidence, access)->n_##list)

/* The files of the modules that the failed program of an access says it lacks. */
Strings rule_missing_modules(const Evidence *evidence, const Access *access);

/* For a missing output: a program that the command names and that it never found; or NULL. */
const char *rule_absent_program(const Evidence *evidence);

/* The advice that gives the action the same kind of inputs, without an overlay. */
const char *rule_way_out_of_overlay(const Evidence *evidence);

/* The Record's setting of a name that is no list; or NULL. */
const Setting *rule_setting(const Evidence *evidence, const char *name);

/* For Finding.via: who on the host holds the port or the socket of an access. Empty if unknown. */
const char *rule_listener(const Evidence *evidence, const Access *access);

/* The last access that wrote or made the file at an exec path; or NULL. */
const Access *rule_maker_of(const Evidence *evidence, const char *exec_path);

/* The length of the folder of installed packages that holds a path, "app/node_modules"; or 0. */
size_t rule_package_folder(const Evidence *evidence, const char *path);

/* The one of a list in the Survey that has this path; or NULL. */
const Twin *twin_at(Twin *const *twins, size_t count, const char *path);

/* Whether a folder holds the workspace or an execroot. */
bool rule_is_above_action(const Evidence *evidence, const char *folder);

/* Whether the program is known to look for a path, as findings show it, without needing it. */
bool rule_is_harmless_probe(const Evidence *evidence, const Access *access, const char *path);

/* Of a miss: the action made or removed that file; it took a declared one in its place. */
bool rule_is_for_scratch(const Evidence *evidence, const Observation *observation);
bool rule_found_alternative(const Evidence *evidence, const Observation *observation);

/* Python's finder takes a folder's mtime, lists it once, and keeps the listing. */
bool python_lists_like_finder(const Evidence *evidence, const Observation *observation);

/*
 * Whether a listing was the finder's. pathlib's glob makes the same two calls, so the trace must
 * also show that the folder is on the import path.
 */
bool python_lists_for_import(const Evidence *evidence, const Observation *observation);

/* After missing a folder, an import goes on to the next folder or to the module's file. */
bool python_goes_on_importing(const Evidence *evidence, const Observation *observation);

/* Whether an escape is an import from beside the script, whose `link` the interpreter resolved. */
bool python_escaped_by_itself(const Evidence *evidence, const Observation *link,
                              const Observation *escape);

/* Of a change that failed: the tool loses nothing by that, or only wanted to read. */
bool change_prevents_nothing(const Evidence *evidence, const Observation *observation);
bool change_settles_for_reading(const Evidence *evidence, const Observation *observation);

/* Whether tools leave such a file as they work, and do as well without it: __pycache__. */
static inline bool rule_is_by_product(const Evidence *evidence, const char *path)
{
    return KNOWN_PATH(evidence_any_tool(evidence), by_products, path);
}

static inline bool observation_is_file(const Observation *observation)
{
    return observation->touched && observation->touched->type == ACCESS__TYPE__FILE;
}

/* What an escape reached, as findings show it. */
static inline const char *observation_display(const Evidence *evidence,
                                              const Observation *observation)
{
    const Touched *touched = observation->touched;
    return layout_display(evidence->layout,
                          touched ? touched_file(touched) : access_path(observation->access));
}

/* For Finding.via: how the action got out of its forest, and what would keep it in; or "". */
const char *route_describe(Reporter *out, const Observation *observation);

/* The rules, by the files that define them. */
Judge judge_program_off_path, judge_missing_host_file;                    /* absent_host.c */
Judge judge_input_write, judge_input_replaced, judge_shared_rename;       /* changes.c */
Judge judge_lack_of_capabilities;                                         /* denials.c */
Review review_sandbox_differences;                                        /* differences.c */
Judge judge_undeclared_read, judge_undeclared_stat, judge_source_listing; /* escapes.c */
Review review_output_links, review_source_folders;
Review review_needed_variables, review_kept_inputs;   /* experiments.c */
Review review_unwatched_reads;                        /* fetch.c */
Judge judge_absent_folder;                            /* folder_misses.c */
Judge judge_hidden_by_sandbox, judge_harmless_denial; /* hidden.c */
Review review_hidden_paths;
Judge judge_home_read, judge_home_probe; /* home.c */
Judge judge_unowned_host_read;           /* host.c */
Review review_host_libraries, review_host_dependencies;
Review review_machine_specific_inputs, review_host_processor;                  /* keys.c */
Review review_embedded_paths, review_other_sandboxes, review_leaked_processes; /* leaks.c */
Judge judge_link_not_followed, judge_link_refused, judge_links_skipped;        /* links.c */
Judge judge_misplaced_library, judge_misplaced_input, judge_other_path;        /* misplaced.c */
Review review_other_module_paths;
Judge judge_missing_input, judge_host_fallback, judge_absent_input; /* misses.c */
Review review_missed_imports, review_probable_missing_inputs, review_host_fallbacks;
Judge judge_network_access;                             /* network.c */
Review review_missing_outputs, review_dangling_outputs; /* outputs.c */
Judge judge_config_discovery;                           /* searches.c */
Review review_shared_state;                             /* state.c */
Review review_variations;                               /* varying.c */
Judge judge_write_denied, judge_write_test;             /* writes.c */
