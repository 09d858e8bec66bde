#include "tools/cli/policy_flags.h"

#include <ctype.h>
#include <strings.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"
#include "tools/cli/console.h"

#define AT(member) offsetof(PolicyFlags, member)

const Flag policy_flags[] = {
    {"--profile", FLAG_STRING, AT(profile), "NAME",
     "bazel, hermetic, workspace-write, read-only, unconfined, or your own"},
    {"--policy", FLAG_STRING, AT(policy_file), "FILE",
     "Load this policy file after the usual ones"},
    {"--writable", FLAG_LIST, AT(writable), "PATH", "Let the command write here"},
    {"--readable", FLAG_LIST, AT(readable), "PATH", "Show this path, read-only"},
    {"--hide", FLAG_LIST, AT(hidden), "PATH", "Keep the command from opening this path"},
    {"--tmpfs", FLAG_LIST, AT(tmpfs), "PATH", "Cover this folder with an empty, writable one"},
    {"--bind", FLAG_LIST, AT(binds), "SOURCE[:TARGET]", "Show a host path at another place"},
    {"--toolchain-root", FLAG_LIST, AT(toolchain_roots), "PATH",
     "Show this folder, and expect reads of it"},
    {"--network", FLAG_CHOICE, AT(network), "shared|loopback|none",
     "The network, whatever the action's tags say"},
    {"--default-network", FLAG_CHOICE, AT(default_network), "shared|loopback|none",
     "The network, unless a tag says otherwise"},
    {"--stage", FLAG_CHOICE, AT(stage), "auto|symlink|copy", "How inputs are staged"},
    {"--backend", FLAG_CHOICE, AT(backend), "namespaces|landlock",
     "landlock is weaker, for hosts without user namespaces"},
    {"--fake-hostname", FLAG_SWITCH, AT(fake_hostname), NULL, "Make the host name \"localhost\""},
    {"--fake-username", FLAG_SWITCH, AT(fake_username), NULL, "Run as the user \"nobody\""},
    {"--pseudoterminal", FLAG_SWITCH, AT(pseudoterminal), NULL, "Let the command make terminals"},
    {0},
};

void policy_warn(Arena *arena, const PolicyResult *policy)
{
    for (size_t i = 0; i < policy->warnings.count; i++)
        console_say(arena, "%s", policy->warnings.items[i]);
}

int policy_load_rules(Arena *arena, const char *policy_file, const char *workspace, Rules **out,
                      Error *error)
{
    if (!workspace) {
        const char *here = path_absolute(arena, "", error);
        if (!here)
            return -1;
        workspace = policy_find_workspace(arena, here);
    }
    PolicyResult policy;
    if (policy_read_rules(arena, policy_file, workspace, &policy, error) < 0)
        return -1;
    policy_warn(arena, &policy);
    *out = policy.rules;
    return 0;
}

/* The rules that made the decision: "`git push` by the rule at FILE:LINE: JUSTIFICATION". */
static const char *grounds(Arena *arena, const Ruling *ruling, const char *verb)
{
    Strings sentences = {0};
    for (size_t i = 0; i < ruling->n_matched_rules; i++) {
        const MatchedRule *rule = ruling->matched_rules[i];
        if (rule->decision == ruling->decision)
            strings_add(
                arena, &sentences,
                arena_printf(arena, "`%s` %s by the rule at %s:%u%s%s",
                             escape_command(arena, rule->matched_prefix, rule->n_matched_prefix),
                             verb, rule->file, rule->line, *rule->justification ? ": " : "",
                             rule->justification));
    }
    return strings_join(arena, sentences.items, sentences.count, "; ");
}

/* Byte by byte, so that what follows the line is left for the command. */
static bool answer_is_yes(Arena *arena)
{
    Text line = text_new(arena);
    for (char byte; fd_read_fully(STDIN_FILENO, &byte, 1) == 1 && byte != '\n';)
        if (!isspace((unsigned char)byte))
            text_add_char(&line, byte);
    return strcasecmp(line.bytes, "y") == 0 || strcasecmp(line.bytes, "yes") == 0;
}

static int ask(Arena *arena, const Action *action, const Ruling *ruling, Error *error)
{
    const char *reason = grounds(arena, ruling, "needs approval");
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return error_set(error, EPERM, "refused, as there is no terminal to prompt on: %s", reason);
    console_say(arena, "%s", reason);
    Text question = text_new(arena);
    text_printf(&question, "Run %s under profile \"%s\"? [y/N] ",
                escape_command(arena, action->args, action->n_args),
                escape_for_display(arena, ruling->profile));
    console_tell(&question);
    return answer_is_yes(arena) ? 0 : error_set(error, EPERM, "refused: it was not approved");
}

/* The pipeline would refuse such a path too, but cannot say who asked for it. */
static int check_writable(Arena *arena, const Confinement *confinement, Error *error)
{
    for (size_t i = 0; i < confinement->n_writable; i++) {
        const char *path = confinement->writable[i];
        if (access(path, F_OK) == 0)
            continue;
        Settings settings = settings_of(arena, confinement);
        if (access(settings_host_path(&settings, path), F_OK) < 0)
            return error_errno(error, "%s: a writable path must exist: %s",
                               settings_get(&settings, path)->source, path);
    }
    return 0;
}

int policy_obey(Arena *arena, const Action *action, const PolicyResult *policy, Error *error)
{
    const Ruling *ruling = policy->ruling;
    policy_warn(arena, policy);
    if (ruling->decision == RULING__DECISION__FORBIDDEN)
        return error_set(error, EPERM, "refused: %s", grounds(arena, ruling, "is forbidden"));
    for (size_t i = 0; i < ruling->n_notes; i++)
        console_say(arena, "%s", ruling->notes[i]);
    return ruling->decision == RULING__DECISION__PROMPT ? ask(arena, action, ruling, error) : 0;
}

int policy_admit(Arena *arena, const PolicyFlags *flags, const Action *action, const char *in_place,
                 PolicyResult *out, Error *error)
{
    if (policy_resolve(arena, flags, action, in_place, out, error) < 0 ||
        check_writable(arena, out->confinement, error) < 0)
        return -1;
    return policy_obey(arena, action, out, error);
}
