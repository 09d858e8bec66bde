#include "audit/job/admission.h"
#include "audit/job/in_place.h"
#include "base/path.h"
#include "bpf/observer.h"
#include "proto/action.h"
#include "proto/codec/spec.h"
#include "spawn/policy/describe.h"
#include "tools/cli/console.h"
#include "tools/cli/policy_flags.h"

typedef struct {
    PolicyFlags policy;
    const char *spec;
    const char *json;
    const char *tracer;
} PolicyOptions;

#define AT(member) offsetof(PolicyOptions, member)

static const Flag own_flags[] = {
    {"-C", FLAG_STRING, AT(policy.directory), "DIR", "As for `exec` in this folder"},
    {"--spec", FLAG_STRING, AT(spec), "SPEC", "As for `run` of this action, with its tags"},
    {"--json", FLAG_STRING, AT(json), "FILE", "Write JSON to this file; - is standard output"},
    {"--tracer", FLAG_CHOICE, AT(tracer), "auto|ebpf|seccomp|none", "How it would be observed"},
    {0},
};

/* Resolves the policy as `run` or `exec` would, and returns the Action; or NULL. */
static Action *resolve(const Invocation *invocation, PolicyResult *out, Error *error)
{
    Arena *arena = invocation->arena;
    const PolicyOptions *options = invocation->options;
    const char *directory = options->policy.directory;
    Action *action = options->spec
                         ? spec_read(arena, options->spec, error)
                         : in_place_action(arena, &invocation->trailing, &directory, error);
    if (!action ||
        (options->spec &&
         action_settle(arena, action, path_parent(arena, options->spec), error) < 0) ||
        policy_resolve(arena, &options->policy, action, directory, out, error) < 0)
        return NULL;
    admission_warn(arena, &console_frontend, out);
    if (out->aside)
        FIELD_ADD(arena, out->ruling, notes, out->aside);
    return action;
}

/* The tracer is no part of a Confinement, since only trying tells which one can be had. */
static void add_tracer(Arena *arena, const char *wanted, Confinement *confinement)
{
    ObserverOptions options = {
        .tracer = wanted,
        .without_namespaces = confinement->backend != CONFINEMENT__BACKEND__NAMESPACES,
        .shares_processes = confinement->share_processes,
    };
    Error error;
    Observer *observer = observer_open(arena, &options, &error);
    const Trace *choice = observer ? observer_choice(observer) : NULL;
    const char *source = arena_printf(arena, "%s; %s", wanted ? "--tracer" : "auto",
                                      choice ? choice->reason : error.message);
    FIELD_ADD(arena, confinement, settings,
              setting_new(arena, "tracer", choice ? choice->tracer : "unavailable",
                          wanted ? LAYER_FLAG : LAYER_BUILT_IN, source));
    observer_close(observer);
}

static int show(const Invocation *invocation, const Action *action, const PolicyResult *policy,
                Error *error)
{
    Arena *arena = invocation->arena;
    const PolicyOptions *options = invocation->options;
    add_tracer(arena, options->tracer, policy->confinement);
    if (options->json)
        return console_save_json(arena, &policy->confinement->base, options->json, error);

    Text text = text_new(arena);
    if (action->n_args > 0) {
        text_add(&text, "Decided by the rules\n");
        policy_describe_ruling(&text, policy->ruling);
    }
    text_add(&text, "To be enforced by the kernel\n");
    policy_describe_settings(&text, policy->confinement);
    return console_print(&text, error);
}

static int policy(const Invocation *invocation, Error *error)
{
    const PolicyOptions *options = invocation->options;
    const char *verb = invocation->operands.count == 1 ? invocation->operands.items[0] : "";
    bool check = string_equal(verb, "check"), has_command = invocation->trailing.count > 0;
    if (!check && !string_equal(verb, "show"))
        return command_misused(invocation, error,
                               "policy takes check or show, and a command after --");
    if (options->spec && (has_command || options->policy.directory))
        return command_misused(invocation, error, "a spec has its own command and folder");
    if (check && !has_command && !options->spec)
        return command_misused(invocation, error, "policy check takes a command, after --");

    PolicyResult result;
    const Action *action = resolve(invocation, &result, error);
    if (!action)
        return -1;
    if (check)
        return console_save_json(invocation->arena, &result.ruling->base, options->json ?: "-",
                                 error);
    return show(invocation, action, &result, error);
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
    .groups = {{own_flags, 0}, {policy_flags, AT(policy)}},
    .options_size = sizeof(PolicyOptions),
    .main = policy,
};
