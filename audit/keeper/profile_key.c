#include "audit/keeper/profile_key.h"

#include "audit/index/base_system.h"
#include "base/path.h"
#include "base/text.h"

/* It rises whenever the same trace would give other observed inputs, or other states. */
#define FORMAT "observed inputs 1"

typedef struct {
    Text text;
    const char *workspace, *home;
} Description;

static void add_paths(Description *description, const char *name, Strings paths)
{
    FOR_EACH (const char *path, paths) {
        const char *in_workspace = path_beneath(path, description->workspace);
        const char *in_home = path_beneath(path, description->home);
        const char *root = in_workspace ? "//" : "~/";
        text_printf(&description->text, "%s %s%s\n", name, in_workspace || in_home ? root : "",
                    in_workspace ?: in_home ?: path);
    }
}

static void add_number(Description *description, const char *name, int value)
{
    if (value)
        text_printf(&description->text, "%s %d\n", name, value);
}

/* Each way in which the settings depart from the default profile's. */
static void describe(Description *description, const Confinement *settings)
{
    add_number(description, "host", settings->host);
    add_number(description, "network", settings->network);
    add_number(description, "identity", settings->identity);
    add_number(description, "real files", settings->stage >= CONFINEMENT__STAGE__COPY);
    add_number(description, "shared /tmp", !settings->private_tmp);
    add_number(description, "shared processes", settings->share_processes);
    add_number(description, "fake host name", settings->fake_hostname);
    add_number(description, "no capabilities", !settings->keep_capabilities);
    add_number(description, "hidden workspace", settings->hide_workspace);
    add_number(description, "fixed execroot", settings->fixed_exec_root);
    add_paths(description, "hidden", STRINGS_OF(settings, hidden));
    add_paths(description, "tmpfs", STRINGS_OF(settings, tmpfs));
    FOR_EACH_OF (const Bind *bind, settings, binds)
        add_paths(description, "bind", STRINGS(bind->source, bind->target));
    if (settings->host != CONFINEMENT__HOST__ABSENT)
        return;
    add_paths(description, "readable", STRINGS_OF(settings, readable));
    add_paths(description, "readable", STRINGS_OF(settings, toolchain_roots));
}

static uint64_t key_of(const Rules *rules, const char *description)
{
    return string_hash(string_hash(base_system_digest(rules), FORMAT), description);
}

static int resolve(Arena *arena, const ProfileKeys *keys, const Action *action, SpawnPolicy *out,
                   Error *error)
{
    Action untagged = *action;
    untagged.n_execution_info = 0;
    if (policy_resolve(arena, &keys->flags, &untagged, NULL, &out->resolved, error) < 0)
        return -1;
    Description description = {text_new(arena), action->workspace, keys->home};
    describe(&description, out->resolved.confinement);
    out->is_default = description.text.length == 0;
    out->key = key_of(out->resolved.rules, description.text.bytes);
    return 0;
}

int profile_keys_open(Arena *arena, const PolicyFlags *flags, const Action *folders,
                      const char *home, ProfileKeys *out, Error *error)
{
    *out = (ProfileKeys){
        .flags = {.policy_file = flags->policy_file,
                  .profile = flags->profile,
                  .stage = flags->stage,
                  .toolchain_roots = flags->toolchain_roots},
        .home = home,
    };
    Action nameless = *folders;
    nameless.args = (const char *[]){""};
    nameless.n_args = 1;
    if (resolve(arena, out, &nameless, &out->usual, error) < 0)
        return -1;
    out->default_key = key_of(out->usual.resolved.rules, "");
    return 0;
}

int profile_key_of(Arena *arena, const ProfileKeys *keys, const Action *action, SpawnPolicy *out,
                   Error *error)
{
    *out = keys->usual;
    return profile_keys_vary(keys) ? resolve(arena, keys, action, out, error) : 0;
}
