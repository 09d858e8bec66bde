/*
 * The rules, and what several of them ask of the evidence. Their table is in table.c.
 *
 * Whatever spares an action a finding that it would otherwise get is a predicate with a name, and
 * tests/diagnosis/exemptions* has a case that it spares and a partner that it does not.
 */
#pragma once

#include "diagnosis/rules/reporter.h"
#include "proto/codec/message.h"
#include "spawn/policy/match.h"
#include "spawn/policy/settings.h"

/* Whether the action's command, its environment or the process has this variable or these flags. */
bool rule_is_set_already(const Evidence *evidence, const Access *access, const char *setting);

/* Whether an argument of the process matches a glob, by itself or with the one before it. */
bool rule_has_argument(const Evidence *evidence, const Access *access, Strings globs);

/* The files of the modules that the failed program of an access says it lacks. */
Strings rule_missing_modules(const Evidence *evidence, const Access *access);

/* The last access that wrote or made the file at an exec path; or NULL. */
const Access *rule_maker_of(const Evidence *evidence, const char *exec_path);

/* The length of the folder of installed packages that holds a path, "app/node_modules"; or 0. */
size_t rule_package_folder(const Evidence *evidence, const char *path);

/* Whether a folder holds the workspace or an execroot. */
bool rule_is_above_action(const Evidence *evidence, const char *folder);

/* Whether tools leave such a file as they work, and do as well without it: __pycache__. */
bool rule_is_by_product(const Evidence *evidence, const char *path);

/* Whether the program is known to look for a path, as findings show it, without needing it. */
bool rule_is_harmless_probe(const Evidence *evidence, const Access *access, const char *path);

/* Whether the action missed a file only because it was about to make or remove it. */
bool rule_is_for_scratch(const Evidence *evidence, const Observation *miss);

/* A failed action may not have got as far as finishing its outputs, and nothing uses them. */
static inline bool rule_outputs_are_void(const Evidence *evidence)
{
    return evidence->failed;
}

/* Whether the profile `sealed` is worth advising; and a fix, with that profile after it if so. */
bool rule_can_advise_sealed(const Evidence *evidence);
const char *rule_or_sealed_profile(const Evidence *evidence, const char *fix);

/* The advice that gives the action the same kind of inputs, without an overlay. */
const char *rule_way_out_of_overlay(const Evidence *evidence);

/* The Record's setting of a name that is no list; or NULL. */
const Setting *rule_setting(const Evidence *evidence, const char *name);

/* The one of a list in the Survey that has this path; or NULL. */
const Twin *twin_at(Twin *const *twins, size_t count, const char *path);

/* escapes.c: whether an escape reached something in a zone that is not the action's own making. */
bool escape_is_in(const Evidence *evidence, const Observation *escape, Zone zone);
bool escape_is_file(const Observation *escape);

/* What an escape reached, as findings show it. */
const char *escape_shown(const Evidence *evidence, const Observation *escape);

/* route.c: sets Finding.via to how the action got out of its forest, and what would keep it in. */
void route_describe(Reporter *out, const Observation *escape);

/* searches.c: makes a note of a finding that comes from an upward search within one repository. */
void search_excuse_in_repository(Reporter *out, const Observation *observation);

/* misses.c: reports a miss that has a twin file. `outcome` ends the message. */
void miss_report(Reporter *out, const Observation *miss, const char *outcome);

/* absent_host.c: a program that the command names and that it never found; or NULL. */
const char *absent_program(const Evidence *evidence);

/* python.c: Python's finder takes a folder's mtime, lists it once, and keeps the listing. */
bool python_lists_like_finder(const Evidence *evidence, const Observation *listing);

/*
 * Whether a listing was the finder's. pathlib's glob makes the same two calls, so the trace must
 * also show that the folder is on the import path.
 */
bool python_lists_for_import(const Evidence *evidence, const Observation *listing);

/* After missing a folder, an import goes on to the next folder or to the module's file. */
bool python_goes_on_importing(const Evidence *evidence, const Observation *observation);

/* Whether an escape is an import from beside the script, whose `link` the interpreter resolved. */
bool python_escaped_by_itself(const Evidence *evidence, const Observation *link,
                              const Observation *escape);

/*
 * denials.c: gives the finding a Denial if it has none, and adds each program's first attempt.
 * `cause` is the setting that is responsible, or NULL. For a command that ran in place, rules also
 * note what did no harm, since `exec --log-denials` lists every denial.
 */
Denial *denial_note(Reporter *out, Denial__Kind kind, const Setting *cause);

/* Offers the flag and the profile's line that put a path in `list`, such as "writable". */
void denial_allow_path(Reporter *out, const char *list, const char *path);

/* Finding.fix, for a command that ran in place. */
const char *denial_cure_in_place(Arena *arena, const Denial *denial);

/* The policy's rules, which come after all others since they set the levels of findings. */
void prefix_rules_apply(DiagnosisBuilder *builder, const Rules *rules);
void path_rules_apply(DiagnosisBuilder *builder, const Rules *rules);

/* The rules, by the files that define them. */
Judge judge_program_off_path, judge_missing_host_file;              /* absent_host.c */
Judge judge_input_write, judge_input_replaced, judge_shared_rename; /* changes.c */
Judge judge_write_denied, judge_write_test;
Judge judge_hidden_by_sandbox, judge_harmless_denial, judge_lack_of_capabilities; /* denials.c */
Review review_hidden_paths;
Review review_sandbox_differences;                                        /* differences.c */
Judge judge_undeclared_read, judge_undeclared_stat, judge_source_listing; /* escapes.c */
Review review_output_links, review_source_folders;
Review review_needed_variables, review_kept_inputs; /* experiments.c */
Review review_unwatched_reads;                      /* fetch.c */
Judge judge_home_read, judge_home_probe;            /* home.c */
Judge judge_unowned_host_read;                      /* host.c */
Review review_host_libraries, review_host_dependencies, review_host_processor;
Review review_embedded_paths, review_machine_specific_inputs; /* leaks.c */
Review review_other_sandboxes, review_leaked_processes;
Judge judge_link_not_followed, judge_link_refused, judge_links_skipped; /* links.c */
Judge judge_misplaced_library, judge_input_mode, judge_empty_folder;    /* misplaced.c */
Judge judge_other_path;
Review review_other_module_paths;
Judge judge_missing_input, judge_host_fallback; /* misses.c */
Review review_missed_imports, review_probable_missing_inputs, review_host_fallbacks;
Judge judge_absent_input, judge_absent_folder; /* absent_inputs.c */
Judge judge_network_access;                    /* network.c */
Review review_fixed_ports;
Review review_missing_outputs, review_dangling_outputs; /* outputs.c */
Judge judge_config_discovery;                           /* searches.c */
Review review_shared_paths;                             /* state.c */
Review review_variations;                               /* varying.c */
