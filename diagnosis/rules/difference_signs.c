#include "diagnosis/rules/difference_signs.h"

#include <ctype.h>
#include <unistd.h>

#include "diagnosis/rules/python.h"
#include "proto/presentation.h"

bool output_says(Evidence *evidence, const char *text)
{
    return strcasestr(evidence_mentions(evidence)->text.bytes, text);
}

static bool output_is_empty(Evidence *evidence)
{
    const char *text = evidence_mentions(evidence)->text.bytes;
    return !text[strspn(text, " \t\r\n")];
}

typedef bool AccessTest(Evidence *evidence, const Observation *observation);

/* The last access that passes the test, as a sign. What came last is nearest to the failure. */
static Sign last_access(Evidence *evidence, AccessTest *passes, SignStrength strength,
                        const char *verb)
{
    for (size_t i = evidence->record->trace->n_accesses; i-- > 0;) {
        const Access *access = evidence_access(evidence, i);
        if (!passes(evidence, &(Observation){.access = access, .index = i}))
            continue;
        const char *shown = layout_display(evidence->layout, access_path(access));
        return (Sign){strength, shown, access, arena_printf(evidence->arena, "%s %s", verb, shown)};
    }
    return (Sign){0};
}

/* Everywhere */

static bool hit_locked_mount(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    bool refused = (access->error == EINVAL && string_equal(access->call, "umount2")) ||
                   (access->error == EPERM && string_equal(access->call, "mount"));
    return refused && evidence->record->confinement->keep_capabilities &&
           table_find(&evidence->layout->mounts.mounts, access_path(access));
}

Sign sign_of_locked_mount(Evidence *evidence)
{
    return last_access(evidence, hit_locked_mount, SIGN_STRONG, "could not change the mount at");
}

static bool hit_kernel_setting(Evidence *evidence, const Observation *observation)
{
    (void)evidence;
    const Access *access = observation->access;
    return access->error == EROFS && path_beneath(access_path(access), "/proc/sys");
}

Sign sign_of_kernel_setting(Evidence *evidence)
{
    return last_access(evidence, hit_kernel_setting, SIGN_STRONG, "could not set");
}

static bool hit_forest_cache(Evidence *evidence, const Observation *observation)
{
    (void)evidence;
    const Access *access = observation->access;
    bool refused = access->error == EACCES || access->error == EBUSY;
    return refused && string_after(access_path(access), "/dev/shm/spinney-");
}

Sign sign_of_forest_cache(Evidence *evidence)
{
    return last_access(evidence, hit_forest_cache, SIGN_STRONG, "ran into Spinney's cache,");
}

static bool has_roots_capabilities(const Record *record)
{
    Confinement__Identity identity = record->confinement->identity;
    bool is_root = identity == CONFINEMENT__IDENTITY__ROOT ||
                   (identity == CONFINEMENT__IDENTITY__CALLER && record->survey->caller_is_root);
    return is_root && record->confinement->keep_capabilities;
}

static bool ran_capable_program(Evidence *evidence, const Observation *observation)
{
    const Survey *survey = evidence->record->survey;
    return observation->access->operation == ACCESS__OPERATION__EXEC &&
           strings_contain(survey->capable_programs, survey->n_capable_programs,
                           access_path(observation->access));
}

Sign sign_of_file_capabilities(Evidence *evidence)
{
    if (has_roots_capabilities(evidence->record))
        return (Sign){0};
    return last_access(evidence, ran_capable_program, SIGN_STRONG,
                       "did not get the file capabilities of");
}

/* ps and its like go through all processes, and pass over what they cannot read. */
static bool lists_processes(Evidence *evidence, const Access *access)
{
    Occurrences here = evidence_at(evidence, "/proc");
    for (size_t i = 0; i < here.count; i++) {
        const Access *other = evidence_access(evidence, here.items[i]);
        if (other->process == access->process && access_listed(other))
            return true;
    }
    return false;
}

static bool was_refused_by_init(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    if (access->error != EACCES || !path_beneath(access->requested, "/proc/1"))
        return false;
    return output_says(evidence, "/proc/1/") || !lists_processes(evidence, access);
}

static bool read_name_of_init(Evidence *evidence, const Observation *observation)
{
    static const char *const files[] = {"cmdline", "comm", "stat", "status"};
    const char *file = path_beneath(observation->access->requested, "/proc/1");
    return file && access_read(observation->access) &&
           strings_contain(files, COUNT_OF(files), file) &&
           !lists_processes(evidence, observation->access);
}

Sign sign_of_init(Evidence *evidence)
{
    const Confinement *confinement = evidence->record->confinement;
    if (confinement->backend != CONFINEMENT__BACKEND__NAMESPACES || confinement->share_processes)
        return (Sign){0};
    /* linux-sandbox's own process 1 is open only to a command with all of its capabilities. */
    Sign refusal = last_access(evidence, was_refused_by_init, SIGN_STRONG, "could not read");
    if (refusal.strength && has_roots_capabilities(evidence->record))
        return refusal;
    return last_access(evidence, read_name_of_init, SIGN_WEAK, "read");
}

Sign sign_of_typing(Evidence *evidence)
{
    if (!evidence->record->survey->n_terminal_descriptors)
        return (Sign){0};
    bool named = output_says(evidence, "TIOCSTI") || output_says(evidence, "TIOCLINUX");
    if (named)
        return (Sign){SIGN_STRONG, "TIOCSTI", NULL, "could not type into a terminal"};
    if (output_says(evidence, "not permitted"))
        return (Sign){.strength = SIGN_WEAK, .path = "TIOCSTI"};
    return (Sign){.strength = output_is_empty(evidence) ? SIGN_FAINT : SIGN_NONE,
                  .path = "TIOCSTI"};
}

Sign sign_of_piped_output(Evidence *evidence)
{
    static const char *const complaints[] = {"not a tty", "not a terminal", "inappropriate ioctl"};
    const Survey *survey = evidence->record->survey;
    bool piped = false;
    for (size_t i = 0; i < survey->n_terminal_descriptors; i++)
        piped = piped || survey->terminal_descriptors[i] != STDIN_FILENO;
    for (size_t i = 0; piped && i < COUNT_OF(complaints); i++)
        if (output_says(evidence, complaints[i]))
            return (Sign){SIGN_STRONG, "/dev/stdout", NULL, "found that its output is no terminal"};
    return (Sign){.strength = piped ? SIGN_FAINT : SIGN_NONE, .path = "/dev/stdout"};
}

static bool command_says(const Action *action, const char *text)
{
    for (size_t i = 0; i < action->n_args; i++)
        if (strstr(action->args[i], text))
            return true;
    return false;
}

/* No tracer sees getcwd, and the path differs for every action. So only words can point to it. */
Sign sign_of_exec_root(Evidence *evidence)
{
    const Presentation *presentation = evidence->record->presentation;
    if (presentation->method == PRESENTATION__METHOD__ADOPTED || evidence->layout->unsandboxed)
        return (Sign){0};
    Sign sign = {.path = "."};
    if (command_says(evidence->record->action, "linux-sandbox") ||
        output_says(evidence, "linux-sandbox"))
        sign.strength = SIGN_WEAK;
    else if (output_is_empty(evidence) || output_says(evidence, presentation->exec_root))
        sign.strength = SIGN_FAINT;
    return sign;
}

/* In a shared forest */

/* The exec path of the folder at which an access ended, if that holds inputs; or NULL. */
static const char *input_folder_of(Evidence *evidence, const Access *access)
{
    bool may_be_folder = access->type == ACCESS__TYPE__FOLDER || access_listed(access);
    const char *folder = may_be_folder ? layout_target(evidence->layout, access) : NULL;
    size_t count = 0;
    if (folder && !access->error)
        layout_inputs_beneath(evidence->layout, folder, &count);
    return count ? folder : NULL;
}

static bool walked_one_device(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    if (!access_listed(access) || !layout_target(evidence->layout, access))
        return false;
    const Tool *tool = evidence_tool(evidence, access);
    return rule_has_argument(evidence, access, tool->stays_on_device_with,
                             tool->n_stays_on_device_with);
}

Sign sign_of_devices(Evidence *evidence)
{
    if (!presentation_is_overlay(evidence->record->presentation))
        return (Sign){0};
    return last_access(evidence, walked_one_device, SIGN_STRONG,
                       "kept to one file system as it went through");
}

static bool asked_for_file_system(Evidence *evidence, const Observation *observation)
{
    return string_equal(observation->access->call, "statfs") &&
           layout_target(evidence->layout, observation->access);
}

/* A search for a module or a header goes by names, and not by their order. */
static bool listed_inputs(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    return access_listed(access) && input_folder_of(evidence, access) &&
           !evidence_tool(evidence, access)->has_search_paths &&
           !python_lists_like_finder(evidence, observation);
}

/* Every shell looks at its working directory, which is the execroot. */
static bool probed_input_folder(Evidence *evidence, const Observation *observation)
{
    const char *folder = input_folder_of(evidence, observation->access);
    return folder && *folder;
}

/* An assertion on a listing's order shows its entries: two inputs of one listed folder. */
static Sign shown_listing(Evidence *evidence)
{
    Arena *arena = evidence->arena;
    const Action *action = evidence->record->action;
    const Mentions *mentions = evidence_mentions(evidence);
    Table folders = {0};
    for (size_t i = 0; i < action->n_inputs; i++) {
        const char *name = path_name(action->inputs[i]->path);
        if (!table_find(&mentions->words, name) || table_find(&mentions->places, name))
            continue;
        const char *folder = path_parent(arena, action->inputs[i]->path);
        if (!table_add(arena, &folders, folder) &&
            table_find(&evidence_use(evidence)->listed, folder))
            return (Sign){.strength = SIGN_WEAK, .path = *folder ? folder : "."};
    }
    return (Sign){0};
}

Sign sign_of_overlay(Evidence *evidence)
{
    if (!presentation_is_overlay(evidence->record->presentation))
        return (Sign){0};
    SignStrength of_statfs = output_says(evidence, "overlay") ? SIGN_STRONG : SIGN_WEAK;
    Sign sign = last_access(evidence, asked_for_file_system, of_statfs, "found an overlay at");
    if (sign.strength)
        return sign;

    sign = shown_listing(evidence);
    if (!sign.strength)
        sign = last_access(evidence, listed_inputs, SIGN_FAINT, "listed");
    if (sign.strength || !output_is_empty(evidence))
        return sign;
    return last_access(evidence, probed_input_folder, SIGN_FAINT, "probed");
}

/* Under the seccomp tracer */

/* Many programs try io_uring and do without, so only the command's own complaint is strong. */
Sign sign_of_refused_call(Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    if (!trace->n_refused_calls)
        return (Sign){0};
    const RefusedCall *refused = trace->refused_calls[0];
    for (size_t i = 0; i < trace->n_refused_calls; i++)
        if (string_equal(trace->refused_calls[i]->call, "seccomp"))
            refused = trace->refused_calls[i];

    bool is_listener = string_equal(refused->call, "seccomp");
    bool complains = output_says(evidence, "function not implemented") ||
                     output_says(evidence, "ENOSYS") || output_says(evidence, "io_uring");
    return (Sign){
        .strength = is_listener || complains ? SIGN_STRONG : SIGN_FAINT,
        .path = refused->call,
        .access = access_standing_for(evidence->arena, refused->process),
        .event = arena_printf(evidence->arena, "could not use %s under the seccomp tracer",
                              is_listener ? "a seccomp listener of its own" : refused->call),
    };
}

Sign sign_of_interrupted_call(Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    for (size_t i = 0; i < trace->n_gaps; i++)
        if (string_equal(trace->gaps[i]->kind, "interrupted-call"))
            return (Sign){SIGN_STRONG, "EINTR", NULL, "may have had a call fail with EINTR"};
    return (Sign){0};
}

static Sign sign_of_disturbance(const Evidence *evidence, Trace__Disturbance kind, const char *call)
{
    const Trace *trace = evidence->record->trace;
    for (size_t i = 0; i < trace->n_disturbances; i++)
        if (trace->disturbances[i] == kind)
            return (Sign){.strength = SIGN_WEAK, .path = call};
    return (Sign){0};
}

Sign sign_of_restarted_wait(Evidence *evidence)
{
    return sign_of_disturbance(evidence, TRACE__DISTURBANCE__WAIT_RESTARTED, "epoll_wait");
}

Sign sign_of_short_transfer(Evidence *evidence)
{
    return sign_of_disturbance(evidence, TRACE__DISTURBANCE__TRANSFER_CUT_SHORT, "writev");
}

Sign sign_of_restarted_open(Evidence *evidence)
{
    return sign_of_disturbance(evidence, TRACE__DISTURBANCE__OPEN_RESTARTED, "open");
}

/* A process cannot see itself stopped, but without a PID namespace it can see its tracer. */
static bool read_state_of_process(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const char *within = path_beneath(access->requested, "/proc");
    const char *name = path_name(access->requested);
    if (!within || !access_read(access) || path_beneath(within, "1") ||
        !(string_equal(name, "stat") || string_equal(name, "status")))
        return false;
    if (programs_is_watchdog(evidence->builder->programs, access->process))
        return false;
    bool sees_tracer = evidence->record->confinement->backend != CONFINEMENT__BACKEND__NAMESPACES;
    return isdigit((unsigned char)*within) || (sees_tracer && string_equal(name, "status"));
}

Sign sign_of_traced_state(Evidence *evidence)
{
    if (!string_equal(evidence->record->trace->tracer, "seccomp"))
        return (Sign){0};
    Sign sign = last_access(evidence, read_state_of_process, SIGN_WEAK, "read");
    sign.path = "/proc/PID/stat"; /* the number differs from run to run */
    return sign;
}
