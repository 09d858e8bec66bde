/* The rule about connections. */
#include "base/address.h"
#include "base/path.h"
#include "diagnosis/rules/rule.h"
#include "proto/action.h"

static const char *port_of(const char *address)
{
    return strrchr(address, ':') ?: "";
}

/* What the action bound: ports, abstract names and paths. */
static bool is_bound(Evidence *evidence, const char *key)
{
    const Trace *trace = evidence->record->trace;
    if (!evidence->bound) {
        evidence->bound = ARENA_NEW(evidence->arena, Table);
        for (size_t i = 0; i < trace->n_accesses; i++) {
            const Access *bind = trace->accesses[i];
            if (bind->operation != ACCESS__OPERATION__BIND || bind->error)
                continue;
            const char *name = *bind->address ? bind->address : access_path(bind);
            table_add(evidence->arena, evidence->bound,
                      *name == '@' || *name == '/' ? name : port_of(name));
        }
    }
    return table_find(evidence->bound, key);
}

/* The C library asks these for users' names, and logs to them, on behalf of any program. */
static bool is_of_c_library(const char *path)
{
    static const char *const folders[] = {
        "/run/nscd",    "/var/run/nscd",        "/run/systemd/userdb", "/run/systemd/journal",
        "/var/lib/sss", "/run/systemd/resolve", "/run/nslcd",
    };
    return path_is_beneath_any(path, folders, COUNT_OF(folders));
}

static bool leaves_sandbox(Evidence *evidence, const Observation *observation, bool isolated)
{
    const Access *access = observation->access;
    const char *address = access->address, *port = port_of(address);
    if (!*address)
        return *access->requested && !access->error && observation->location.zone > ZONE_SCRATCH &&
               !is_of_c_library(access_path(access)) && !is_bound(evidence, access_path(access));
    if (*address == '@')
        return !isolated && !access->error && !is_bound(evidence, address);
    if (string_equal(port, ":0")) /* getaddrinfo sorts addresses so, and sends nothing */
        return false;
    if (!address_is_loopback(address))
        return true;
    if (is_bound(evidence, port))
        return false;
    if (string_equal(port, ":53")) /* the host's resolver */
        return true;
    /* After binding port 0, the action may own any port. */
    return !isolated && access->error != ECONNREFUSED && !is_bound(evidence, ":0");
}

bool judge_network_access(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    bool isolated = evidence->record->confinement->network != CONFINEMENT__NETWORK__SHARED;
    if (action_has_tag(evidence->record->action, "requires-network") ||
        !leaves_sandbox(evidence, observation, isolated))
        return false;

    bool blocked = *access->address && isolated;
    const char *peer =
        *access->address ? access->address : layout_display(evidence->layout, access_path(access));
    Finding *finding = rule_report(
        evidence, access, peer, "%s %s%s", blocked ? "was kept from reaching" : "reached for", peer,
        string_equal(port_of(access->address), ":53") ? ", to look up a host name" : "");
    if (!blocked || !evidence->failed)
        finding->level = FINDING__LEVEL__WARNING;
    finding->fix =
        evidence->layout->forest.length
            ? "fetch what it needs in a repository rule, or tag the target \"requires-network\""
        : blocked ? "pass --network shared"
                  : "pass --network loopback to prevent it";
    finding->cause = arena_printf(evidence->arena, "network-access by %s", finding->program);
    return true;
}
