/* Rules about sockets: connections that leave the sandbox, and fixed ports. */
#include "base/address.h"
#include "diagnosis/rules/rule.h"

/* If the trace does not say which port a bind got, any port may be the action's own. */
#define ANY_PORT "0"
#define DNS_PORT "53"

/* What the action bound: ports, abstract names and paths. */
static void *find_bound(const Evidence *evidence)
{
    Table *bound = ARENA_NEW(evidence->arena, Table);
    FOR_EACH (const Observation *observation, evidence->observations[OBSERVED_BIND]) {
        const Access *bind = observation->access;
        const char *port = address_port(*bind->bound ? bind->bound : bind->address);
        if (!bind->error)
            table_add(evidence->arena, bound, *port ? port : access_peer(bind));
    }
    return bound;
}

static bool is_bound(const Evidence *evidence, const char *key)
{
    return table_find(evidence_index(evidence, find_bound), key);
}

/* getaddrinfo connects to port 0 to learn which address would be used, and sends nothing. */
static bool only_sorts_addresses(const Access *access)
{
    return string_equal(address_port(access->address), "0");
}

static bool requires_network(const Action *action)
{
    return action_has_tag(action, "requires-network");
}

static bool is_systems_socket(const Evidence *evidence, const char *path)
{
    return KNOWN_PATH(evidence_any_tool(evidence), system_sockets, path);
}

/* Whether nothing listened at a socket of this host. */
static bool met_nobody(const Access *access)
{
    return *address_port(access->address) ? access->error == ECONNREFUSED : access->error != 0;
}

static bool leaves_sandbox(const Evidence *evidence, const Observation *connection, bool isolated)
{
    const Access *access = connection->access;
    const char *address = access->address, *port = address_port(address),
               *path = access_path(access);
    if (!*address)
        return *path && !met_nobody(access) && connection->location.zone > ZONE_SCRATCH &&
               !is_systems_socket(evidence, path) && !is_bound(evidence, path);
    if (*address == '@')
        return !isolated && !met_nobody(access) && !is_bound(evidence, address);
    if (!address_is_loopback(address))
        return true;
    if (is_bound(evidence, port))
        return false;
    if (string_equal(port, DNS_PORT)) /* the host's resolver */
        return true;
    return !isolated && !met_nobody(access) && !is_bound(evidence, ANY_PORT);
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
    if (blocked && (over_tags || requires_network(action)))
        return "fetch what it needs in a repository rule; no tag overrides the setting that blocks "
               "it";
    return "fetch what it needs in a repository rule, or tag the target \"requires-network\"";
}

/* For Finding.via: who on the host holds the port or the socket of an access. Empty if unknown. */
static const char *describe_listener(const Evidence *evidence, const Access *access)
{
    FOR_EACH_OF (const Listener *listener, evidence->record->survey, listeners) {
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

bool judge_network_access(const Evidence *evidence, Reporter *out, const Observation *connection)
{
    const Access *access = connection->access;
    const Record *record = evidence->record;
    bool isolated = record->confinement->network != CONFINEMENT__NETWORK__SHARED;
    bool blocked = *access->address && isolated;
    if (only_sorts_addresses(access) || (!blocked && requires_network(record->action)))
        return false;
    bool denied = blocked && was_denied(evidence, access);
    bool leaves = leaves_sandbox(evidence, connection, isolated);
    if (!leaves && !(denied && !record_declares_inputs(record)))
        return false;

    const char *peer = *access->address ? access->address : evidence_shown(evidence, access);
    bool is_lookup = string_equal(address_port(access->address), DNS_PORT);
    Finding *finding = rule_report(out, access, peer, "%s %s%s",
                                   blocked ? "was kept from reaching" : "reached for", peer,
                                   is_lookup ? ", to look up a host name" : "");
    if (!leaves)
        finding->level = FINDING__LEVEL__NOTE;
    else if (!blocked || !evidence->failed)
        finding->level = FINDING__LEVEL__WARNING;
    finding->via = describe_listener(evidence, access);
    finding->fix = cure_for(evidence, blocked);
    rule_group_by_program(out);
    if (denied) {
        Denial *denial = denial_note(out, DENIAL__KIND__CONNECT, rule_setting(evidence, "network"));
        denial->flag = "--network shared";
        denial->profile_line = "network = \"shared\"";
    }
    return true;
}

/* A port that the kernel chose may be closed and bound again by its number. */
static bool is_kernels_choice(const Table *chosen, const char *port)
{
    return string_equal(port, ANY_PORT) || table_find(chosen, port);
}

void review_fixed_ports(const Evidence *evidence, Reporter *out)
{
    if (evidence->record->confinement->network != CONFINEMENT__NETWORK__SHARED)
        return;
    Table chosen = {0};
    FOR_EACH (const Observation *observation, evidence->observations[OBSERVED_BIND]) {
        const Access *bind = observation->access;
        const char *port = address_port(bind->address);
        table_add(evidence->arena, &chosen, address_port(bind->bound));
        if (!*port || is_kernels_choice(&chosen, port) ||
            (bind->error && bind->error != EADDRINUSE))
            continue;
        rule_report(out, bind, bind->address, "%s the fixed port %s on the host's network",
                    bind->error ? "found in use" : "bound", port);
        rule_fix(out,
                 "bind port 0, or give it a network of its own with the tag \"block-network\"");
        out->finding->via = bind->error ? describe_listener(evidence, bind) : "";
        out->failure_explained |= bind->error != 0;
    }
}
