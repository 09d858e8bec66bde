/* The rule about connections. */
#include "base/address.h"
#include "diagnosis/rules/denials.h"
#include "diagnosis/rules/rule.h"
#include "spawn/policy/settings.h"

/* If the trace does not say which port a bind got, any port may be the action's own. */
#define ANY_PORT "0"
#define DNS_PORT "53"

/* What the action bound: ports, abstract names and paths. */
static void *find_bound(const Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    Table *bound = ARENA_NEW(evidence->arena, Table);
    FOR_EACH_OF (const Access *bind, trace, accesses) {
        if (bind->operation != ACCESS__OPERATION__BIND || bind->error)
            continue;
        const char *port = address_port(*bind->bound ? bind->bound : bind->address);
        table_add(evidence->arena, bound, *port ? port : access_peer(bind));
    }
    return bound;
}

static bool is_bound(const Evidence *evidence, const char *key)
{
    return table_find(evidence_index(evidence, find_bound), key);
}

static bool reaches_hosts_socket(const Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const char *path = access_path(access);
    return *path && !access->error && observation->location.zone > ZONE_SCRATCH &&
           !KNOWN_PATH(evidence_any_tool(evidence), system_sockets, path) &&
           !is_bound(evidence, path);
}

static bool leaves_sandbox(const Evidence *evidence, const Observation *observation, bool isolated)
{
    const Access *access = observation->access;
    const char *address = access->address, *port = address_port(address);
    if (!*address)
        return reaches_hosts_socket(evidence, observation);
    if (*address == '@')
        return !isolated && !access->error && !is_bound(evidence, address);
    if (!address_is_loopback(address))
        return true;
    if (is_bound(evidence, port))
        return false;
    if (string_equal(port, DNS_PORT)) /* the host's resolver */
        return true;
    return !isolated && access->error != ECONNREFUSED && !is_bound(evidence, ANY_PORT);
}

/* On a loopback device of its own, a command can reach nobody but itself. */
static bool was_denied(const Evidence *evidence, const Access *access)
{
    if (access->error == ENETUNREACH || access->error == EHOSTUNREACH ||
        access->error == EADDRNOTAVAIL)
        return true;
    const char *name = *access->address == '@' ? access->address : address_port(access->address);
    if (is_bound(evidence, name))
        return false;
    return access->error == ECONNREFUSED ||
           (access->error == EINPROGRESS && !is_bound(evidence, ANY_PORT));
}

static const char *cure_for(const Evidence *evidence, bool blocked)
{
    const Action *action = evidence->record->action;
    const Setting *setting = rule_setting(evidence, "network");
    if (!record_declares_inputs(evidence->record))
        return blocked ? "if it should be allowed, pass --network shared"
                       : "pass --network loopback to prevent it";
    if (action_has_tag(action, "block-network"))
        return "fetch what it needs in a repository rule, or take \"block-network\" from the "
               "target's tags or its rule's execution requirements: it wins over any other tag";
    bool over_tags = setting && string_equal(setting->layer, LAYER_FLAG) &&
                     string_equal(setting->source, SOURCE_NETWORK);
    if (blocked && (over_tags || action_has_tag(action, "requires-network")))
        return "fetch what it needs in a repository rule; no tag overrides the setting that blocks "
               "it";
    return "fetch what it needs in a repository rule, or tag the target \"requires-network\"";
}

static void note_denial(const Evidence *evidence, Reporter *out, const Access *access)
{
    Denial *denial = denial_note(out, access, DENIAL__KIND__CONNECT);
    const Setting *setting = rule_setting(evidence, "network");
    denial->because = setting ? denial_cite(evidence->arena, setting) : "";
    denial->flag = "--network shared";
    denial->profile_line = "network = \"shared\"";
}

/* getaddrinfo connects to port 0 to learn which address would be used, and sends nothing. */
static bool only_sorts_addresses(const Access *access)
{
    return string_equal(address_port(access->address), "0");
}

bool judge_network_access(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    const Record *record = evidence->record;
    bool isolated = record->confinement->network != CONFINEMENT__NETWORK__SHARED;
    bool blocked = *access->address && isolated;
    const char *port = address_port(access->address);
    if (only_sorts_addresses(access) ||
        (!blocked && action_has_tag(record->action, "requires-network")))
        return false;
    bool denied = blocked && was_denied(evidence, access);
    bool leaves = leaves_sandbox(evidence, observation, isolated);
    if (!leaves && !(denied && !record_declares_inputs(record)))
        return false;

    const char *peer = *access->address ? access->address : evidence_shown(evidence, access);
    Finding *finding = rule_report(out, access, peer, "%s %s%s",
                                   blocked ? "was kept from reaching" : "reached for", peer,
                                   string_equal(port, DNS_PORT) ? ", to look up a host name" : "");
    if (!leaves)
        finding->level = FINDING__LEVEL__NOTE;
    else if (!blocked || !evidence->failed)
        finding->level = FINDING__LEVEL__WARNING;
    finding->via = rule_listener(evidence, access);
    finding->fix = cure_for(evidence, blocked);
    rule_group_by_program(out, finding);
    if (denied)
        note_denial(evidence, out, access);
    return true;
}

const char *rule_listener(const Evidence *evidence, const Access *access)
{
    const Survey *survey = evidence->record->survey;
    FOR_EACH_OF (const Listener *listener, survey, listeners) {
        if (!FIELD_HAS(listener, peers, access_peer(access)))
            continue;
        if (!listener->pid)
            return arena_printf(evidence->arena, "a program of user %u listens there on this host",
                                listener->uid);
        return arena_printf(evidence->arena, "%s (process %u) listens there on this host",
                            listener->program, listener->pid);
    }
    return "";
}
