#include "diagnosis/rules/denials.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "spawn/policy/match.h"
#include "spawn/policy/settings.h"

typedef struct {
    Arena *arena;
    const Record *record;
    Settings settings;
    Table ports; /* that the command itself listens on: "80", "@name", or "0" for any */
} Finder;

static bool on_host(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static const char *cite(Arena *arena, const Setting *setting)
{
    return arena_printf(arena, "%s %s (%s: %s)", setting->name, setting->value, setting->layer,
                        setting->source);
}

/* The Setting that makes a path of the host what it is in the sandbox. */
static const Setting *responsible(const Finder *finder, const char *path)
{
    const Setting *entry = settings_deciding(&finder->settings, path);
    bool outside_tmp = !entry || path_beneath("/tmp", entry->value);
    if (finder->record->confinement->private_tmp && path_beneath(path, "/tmp") && outside_tmp)
        return settings_get(&finder->settings, "private_tmp");
    return entry ?: settings_get(&finder->settings, "host");
}

static bool leaves_out(const Setting *setting)
{
    return string_equal(setting->name, "private_tmp") || string_equal(setting->name, "tmpfs") ||
           (string_equal(setting->name, "host") && string_equal(setting->value, "absent"));
}

static void allow_path(const Finder *finder, const char *list, const char *path,
                       DeniedAccess *denial)
{
    Arena *arena = finder->arena;
    const char *home = finder->record->home, *in_home = path_beneath(path, home);
    denial->flag = arena_printf(arena, "--%s %s", list, escape_for_shell(arena, path));
    denial->profile_line =
        arena_printf(arena, "%s = [%s]", list,
                     rules_quote(arena, in_home ? path_join(arena, "~", in_home) : path));
}

/* A file that exists can be opened up by itself. To make or remove a name takes its folder. */
static void allow_write(const Finder *finder, const char *path, DeniedAccess *denial)
{
    Arena *arena = finder->arena;
    Access__Operation operation = denial->access->operation;
    const char *needed = path;
    if (operation == ACCESS__OPERATION__CREATE || operation == ACCESS__OPERATION__REMOVE)
        needed = path_parent(arena, path);
    while (strlen(needed) > 1 && !on_host(needed))
        needed = path_parent(arena, needed);
    if (faccessat(AT_FDCWD, needed, W_OK, AT_EACCESS) < 0) {
        denial->advice = "no setting would allow it: the host itself does not";
        return;
    }
    allow_path(finder, "writable", needed, denial);
    if (operation == ACCESS__OPERATION__MKDIR && needed != path)
        denial->advice =
            arena_printf(arena, "or, narrower still, make %s first and allow only that", path);
}

static bool is_denied_write(const Finder *finder, const Access *access, const Setting *setting)
{
    /* Careful programs ask access(2) first, and never try. */
    if (access->error == EROFS)
        return true;
    if (!access_is_change(access))
        return false;
    const char *path = access_path(access);
    if (access->error == ENOENT)
        return leaves_out(setting) && on_host(path_parent(finder->arena, path)) &&
               !string_equal(path_parent(finder->arena, path), setting->value) &&
               (access->operation != ACCESS__OPERATION__REMOVE || on_host(path));
    bool refused = access->error == EACCES || access->error == EPERM || access->error == EBUSY;
    return refused && !settings_allow_writing(&finder->settings, path) &&
           (!leaves_out(setting) || string_equal(setting->name, "host"));
}

static bool is_denied_read(const Access *access, const Setting *setting)
{
    const char *path = access_path(access);
    if (!access_is_lookup(access) && access->operation != ACCESS__OPERATION__CONNECT)
        return false;
    if (string_equal(setting->name, "hidden"))
        return access->error != 0;
    /* The host's /proc is another, whose names mean other things. */
    return access->error == ENOENT && leaves_out(setting) && !path_beneath(path, "/proc") &&
           on_host(path);
}

/* Root is not used to being refused by a file's owner and mode. */
static bool judge_capabilities(const Access *access, DeniedAccess *denial)
{
    bool write = access_is_change(access);
    if (geteuid() != 0 || access->error != EACCES || path_beneath(denial->subject, "/proc") ||
        (!write && access->operation != ACCESS__OPERATION__READ))
        return false;
    denial->kind = write ? "write" : "read";
    denial->reason = "root has no capabilities in a sandbox, so the owner and the mode decide";
    denial->advice = "no setting would; change the owner or the mode";
    return true;
}

static bool judge_path(const Finder *finder, const Access *access, DeniedAccess *denial)
{
    const char *path = denial->subject = access_path(access);
    const Setting *setting = responsible(finder, path);
    bool write = is_denied_write(finder, access, setting);
    if (!write && !is_denied_read(access, setting))
        return judge_capabilities(access, denial);
    if (access->error == EROFS && leaves_out(setting)) /* it was kept visible, as the host is */
        setting = settings_get(&finder->settings, "host");
    denial->kind = write ? "write" : access_is_lookup(access) ? "read" : "connect";
    denial->reason = cite(finder->arena, setting);

    if (write &&
        settings_get(&finder->settings, arena_printf(finder->arena, "policy_files %s", path)))
        denial->advice = "no confined profile lets a command change a policy file";
    else if (write)
        allow_write(finder, path, denial);
    else
        allow_path(finder, "readable", path, denial);
    if (string_equal(setting->layer, LAYER_SYSTEM) && !denial->advice)
        denial->advice = "unless the system's policy requires it to be so";
    return true;
}

static const char *port_of(const char *address)
{
    const char *colon = strrchr(address, ':');
    return *address == '@' || !colon ? address : colon + 1;
}

static bool judge_connection(const Finder *finder, const Access *access, DeniedAccess *denial)
{
    /* getaddrinfo connects to port 0 to sort addresses, and sends nothing. */
    if (finder->record->confinement->network == CONFINEMENT__NETWORK__SHARED ||
        string_equal(port_of(access->address), "0"))
        return false;
    bool unreachable = access->error == ENETUNREACH || access->error == EHOSTUNREACH ||
                       access->error == EADDRNOTAVAIL;
    /* On a loopback of its own, the command can reach nobody but itself. */
    bool nobody = !table_find(&finder->ports, port_of(access->address)) &&
                  (access->error == ECONNREFUSED ||
                   (access->error == EINPROGRESS && !table_find(&finder->ports, "0")));
    if (!unreachable && !nobody)
        return false;
    denial->kind = "connect";
    denial->subject = access->address;
    denial->reason = cite(finder->arena, settings_get(&finder->settings, "network"));
    denial->flag = "--network shared";
    denial->profile_line = "network = \"shared\"";
    return true;
}

Denials denials_find(Arena *arena, const Record *record)
{
    const Trace *trace = record->trace;
    Finder finder = {
        .arena = arena, .record = record, .settings = settings_of(arena, record->confinement)};
    for (size_t i = 0; i < trace->n_accesses; i++)
        if (trace->accesses[i]->operation == ACCESS__OPERATION__BIND && !trace->accesses[i]->error)
            table_add(arena, &finder.ports, port_of(trace->accesses[i]->address));

    Denials denials = {0};
    Table seen = {0};
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        DeniedAccess denial = {.access = access};
        if (!access->error)
            continue;
        if (*access->requested ? !judge_path(&finder, access, &denial)
                               : access->operation != ACCESS__OPERATION__CONNECT ||
                                     !judge_connection(&finder, access, &denial))
            continue;
        const char *key =
            arena_printf(arena, "%s %s %s", denial.kind, denial.subject, denial.flag ?: "");
        bool added;
        TableEntry *entry = table_insert(arena, &seen, key, &added);
        if (added) {
            entry->number = denials.count;
            ARENA_PUSH(arena, denials.items, denials.count, denial);
        }
        const char *program = trace->processes[access->process]->program;
        entry = table_insert(arena, &denials.items[entry->number].programs, program, NULL);
        entry->value = entry->value ?: (void *)access;
    }
    return denials;
}
