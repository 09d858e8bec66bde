/* What a rule is, what rules have in common, and their functions. Their table is in diagnose.c. */
#pragma once

#include "base/path.h"
#include "base/string_list.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/rules/evidence.h"

/* Returns true if it takes the observation, with a finding or in silence. No later rule sees it. */
typedef bool Judge(Evidence *evidence, const Observation *observation);

/* Looks at what is not a single access. */
typedef void Review(Evidence *evidence);

/* The kinds of run to which a rule applies. */
enum {
    FOR_ACTIONS = 1,
    FOR_EXEC = 2,
    FOR_FETCHES = 4,
};

typedef struct FindingRule {
    RuleId id;
    unsigned runs;
    const char *why;      /* Finding.why, unless the rule sets another */
    ObservationKind kind; /* what `judge` is given */
    Judge *judge;         /* may be NULL */
    Review *review;       /* may be NULL */
} FindingRule;

/*
 * Adds a finding of the current rule, whose message is the action's label and then `format`.
 * A repeat is not added, but what is returned can be filled in all the same. `access` may be NULL.
 */
Finding *rule_report(Evidence *evidence, const Access *access, const char *path, const char *format,
                     ...) PRINTF_LIKE(4) __attribute__((returns_nonnull));

/* A failure gets one guess, and only while nothing else explains it. */
static inline bool rule_may_guess(const Evidence *evidence)
{
    return evidence->failed && !evidence->failure_explained;
}

void rule_mark_guess(Evidence *evidence, Finding *finding);

/* Gives the finding the cause that it shares with others of its program and folder. */
void rule_group_by_folder(Evidence *evidence, Finding *finding, const Access *access);

/* Marks the finding's file as one to declare, for fixes.h to word. Nobody would declare .git. */
void rule_need_file(Evidence *evidence, Finding *finding, const Access *access, const char *label);

/* Makes a note of a finding that comes from an upward search within one external repository. */
void rule_excuse_repository_search(Evidence *evidence, Finding *finding,
                                   const Observation *observation);

/* Whether the action's command, its environment or the process has this variable or these flags. */
bool rule_is_set_already(Evidence *evidence, const Access *access, const char *setting);

/* Whether the profile `sealed` is worth advising: it is not in use, and could be. */
bool rule_can_seal(const Record *record);

/* A fix, and after it that profile, if it is worth advising. */
const char *rule_or_seal(Arena *arena, const Record *record, const char *fix);

/* Whether an argument of the process matches a glob, by itself or with the one after it. */
bool rule_has_argument(const Evidence *evidence, const Access *access, const char *const *globs,
                       size_t count);

/* The advice that gives the action the same kind of inputs, without an overlay. */
const char *rule_way_out_of_overlay(const Evidence *evidence);

/* The Record's setting of a name that is no list; or NULL. */
const Setting *rule_setting(const Evidence *evidence, const char *name);

/* For Finding.via: who on the host holds the port or the socket of an access. Empty if unknown. */
const char *rule_listener(const Evidence *evidence, const Access *access);

/* The last access that wrote or made the file at an exec path; or NULL. */
const Access *rule_maker_of(Evidence *evidence, const char *exec_path);

/* The folder of installed packages that holds a path, such as "app/node_modules"; or NULL. */
const char *rule_package_folder(const Evidence *evidence, const char *path);

/* Whether a folder holds the workspace or an execroot. */
bool rule_is_above_action(const Evidence *evidence, const char *folder);

/* Whether the program is known to look for a path, as findings show it, without needing it. */
bool rule_is_harmless_probe(const Evidence *evidence, const Access *access, const char *path);

/* Of a miss: the action made or removed that file; it took a declared one in its place. */
bool rule_is_for_scratch(Evidence *evidence, const Observation *observation);
bool rule_found_alternative(Evidence *evidence, const Observation *observation);

/* Of a change that failed: the tool loses nothing by that, or only wanted to read. */
bool change_prevents_nothing(Evidence *evidence, const Observation *observation);
bool change_settles_for_reading(Evidence *evidence, const Observation *observation);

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

/* searches.c */
Judge judge_config_discovery;

/* escapes.c */
Judge judge_undeclared_read, judge_undeclared_stat, judge_source_listing;
Review review_output_links, review_source_folders;

/*
 * A listing or a probe by a process that also read an undeclared file is part of that mistake. The
 * first marks it so. The second makes it a note, if that read is an error after the path rules.
 */
void escapes_follow_read(Evidence *evidence, Finding *finding, const Access *access);
void escapes_join_followers(Evidence *evidence);

/* home.c */
Judge judge_home_read;
Review review_home_probes;

/* misses.c and folder_misses.c */
Judge judge_missing_input, judge_host_fallback, judge_absent_input;
Review review_missed_imports, review_probable_missing_inputs;
Review review_host_fallbacks, review_absent_folders;

/* changes.c */
Judge judge_input_write, judge_input_replaced, judge_shared_rename;

/* writes.c */
Judge judge_write_denied;
Review review_write_denials;

/* hidden.c */
Judge judge_hidden_by_sandbox;
Review review_hidden_paths;

/* absent_host.c */
Judge judge_missing_host_file;

/* network.c */
Judge judge_network_access;

/* links.c */
Judge judge_link_not_followed;
Review review_links;

/* outputs.c */
Review review_missing_outputs, review_dangling_outputs;

/* state.c */
Review review_shared_state;

/* leaks.c */
Review review_embedded_paths, review_other_sandboxes, review_leaked_processes;

/* host.c */
Judge judge_unowned_host_read;
Review review_host_libraries, review_host_dependencies;
