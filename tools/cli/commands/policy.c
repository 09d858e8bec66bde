#include "audit/job/actions.h"
#include "audit/job/admission.h"
#include "bpf/observer.h"
#include "spawn/policy/describe.h"
#include "tools/cli/console.h"
#include "tools/cli/running.h"

static const char *spec, *json, *tracer;

static const Flag own_flags[] = {
    {"-C", "DIR", "As for `exec` in this folder", .string = &running.job.policy.directory},
    {"--spec", "SPEC", "As for `run` of this action, with its tags", .string = &spec},
    {"--json", "FILE", "Write JSON to this file; - is standard output", .string = &json},
    {"--tracer", "auto|ebpf|seccomp|none", "How it would be observed", .string = &tracer},
    {0},
};

/* The tracer is no part of a Confinement, since only trying tells which one can be had. */
static void add_tracer(Arena *arena, Confinement *confinement)
{
    ObserverOptions options = {
        .tracer = tracer,
        .without_namespaces = confinement->backend != CONFINEMENT__BACKEND__NAMESPACES,
        .shares_processes = confinement->share_processes,
    };
    Error error;
    Observer *observer = observer_open(arena, &options, &error);
    const Trace *choice = observer ? observer_choice(observer) : NULL;
    const char *source = arena_printf(arena, "%s; %s", tracer ? "--tracer" : "auto",
                                      choice ? choice->reason : error.message);
    FIELD_ADD(arena, confinement, settings,
              setting_new(arena, "tracer", choice ? choice->tracer : "unavailable",
                          tracer ? LAYER_FLAG : LAYER_BUILT_IN, source));
    observer_close(observer);
}

static int show(Arena *arena, const Action *action, const PolicyResult *policy, Error *error)
{
    add_tracer(arena, policy->confinement);
    if (json)
        return console_save_json(arena, &policy->confinement->base, json, error);

    Text text = text_new(arena);
    if (action->n_args > 0) {
        text_add(&text, "Decided by the rules\n");
        policy_describe_ruling(&text, policy->ruling);
    }
    text_add(&text, "To be enforced by the kernel\n");
    policy_describe_settings(&text, policy->confinement);
    return console_print(text.bytes, error);
}

static int policy(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    const char *directory = running.job.policy.directory;
    const char *verb = operands.count == 1 ? operands.items[0] : "";
    bool check = string_equal(verb, "check"), has_command = trailing.count > 0;
    if (!check && !string_equal(verb, "show"))
        return error_misused(error, "policy takes check or show, and a command after --");
    if (spec && (has_command || directory))
        return error_misused(error, "a spec has its own command and folder");
    if (check && !has_command && !spec)
        return error_misused(error, "policy check takes a command, after --");

    /* The policy is resolved as `run` or `exec` would. */
    const Action *action = spec ? action_of_spec(arena, spec, error)
                                : action_in_place(arena, trailing, &directory, error);
    PolicyResult result;
    if (!action ||
        policy_resolve(arena, &running.job.policy, action, directory, &result, error) < 0)
        return -1;
    admission_warn(arena, &console_frontend, &result);
    if (result.aside)
        FIELD_ADD(arena, result.ruling, notes, result.aside);
    return check ? console_save_json(arena, &result.ruling->base, json ?: "-", error)
                 : show(arena, action, &result, error);
}

const Command policy_command = {
    .name = "policy",
    .synopsis = "check|show [-- COMMAND...]",
    .summary = "Evaluate the rules, or print the settings, without running anything",
    .description =
        "check prints what the rules decide about a command, as JSON: the decision, the\n"
        "profile, and each matching rule with its file and line. show prints each\n"
        "effective setting, where it came from, and what it overrode.\n\n"
        "The exit status is 0 whatever the decision, and 2 for a mistake in the policy.",
    .example = "spinney policy check -- bash -c 'bazel build //... && git push'\n"
               "spinney policy show --profile hermetic",
    .flags = {own_flags, policy_flags},
    .main = policy,
};
