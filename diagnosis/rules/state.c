/* The rule about state that outlives an action, or that it shares with others. */
#include "base/address.h"
#include "diagnosis/rules/rule.h"

static void report(const Evidence *evidence, Reporter *out, const Observation *observation,
                   const char *verb, const char *rest)
{
    const char *shown = evidence_shown(evidence, observation->access);
    if (rule_is_by_product(evidence, shown))
        return;
    Finding *finding = rule_report(out, observation->access, shown, "%s %s%s", verb, shown, rest);
    finding->fix = path_beneath(shown, "/dev/shm")
                       ? "keep it in $TMPDIR, or give the profile tmpfs = [\"/dev/shm\"]"
                       : "keep it in $TMPDIR, or declare it as an input or an output";
    rule_group_by_folder(out, finding, observation->access);
}

/* Without a sandbox, outputs and a test's own files are written where others can see them. */
static bool is_output_in_place(const Evidence *evidence, const Observation *observation)
{
    const char *name = observation->location.name;
    if (observation->location.zone != ZONE_TREE)
        return false;
    bool generated = exec_path_within_configuration(name);
    return layout_is_output(evidence->layout, name) ||
           (generated && (record_is_test(evidence->record) ||
                          observation->access->operation == ACCESS__OPERATION__MKDIR));
}

static void judge_lookup(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    bool uses = access_read(access) || access_listed(access) || access->type == ACCESS__TYPE__FILE;
    if (uses && observation->location.zone == ZONE_HOST &&
        layout_was_opened_up(evidence->layout, access_path(access)) &&
        !evidence_is_own(evidence, observation))
        report(evidence, out, observation, access_listed(access) ? "listed" : "used",
               ", which others can write");
}

/* `made` has each name that the action made, with that observation or, once it is gone, NULL. */
static void judge_change(const Evidence *evidence, Reporter *out, Table *made,
                         const Observation *observation)
{
    const Access *access = observation->access;
    const char *path = access_path(access);
    TableEntry *entry = table_find(made, path);
    bool unnamed =
        access->operation == ACCESS__OPERATION__WRITE && access->type == ACCESS__TYPE__FOLDER;
    if (entry && access->operation == ACCESS__OPERATION__REMOVE)
        entry->value = NULL;
    else if (unnamed)
        return;
    else if (access_made_name(access))
        table_insert(evidence->arena, made, path, NULL)->value = (void *)observation;
    else if (!table_find_upwards(made, path, strlen(path)))
        report(evidence, out, observation, "changed", ", which others can see");
}

static void review_paths(const Evidence *evidence, Reporter *out)
{
    const Observations *uses = &evidence->observations[OBSERVED_SHARED];
    Table made = {0};
    FOR_EACH (const Observation *use, *uses) {
        if (evidence_declared(evidence, use->access) || is_output_in_place(evidence, use))
            continue;
        if (access_is_lookup(use->access))
            judge_lookup(evidence, out, use);
        else if (access_is_change(use->access))
            judge_change(evidence, out, &made, use);
    }
    FOR_EACH_ENTRY (entry, &made) {
        const char *path = entry->key;
        bool in_own_folder = table_find_upwards(&made, path, path_name(path) - path);
        if (entry->value && !in_own_folder)
            report(evidence, out, entry->value, "left", " behind, where others can see it");
    }
}

/* A port that the kernel chose may be closed and bound again by its number. */
static void review_ports(const Evidence *evidence, Reporter *out)
{
    const Trace *trace = evidence->record->trace;
    Table chosen = {0};
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (access->operation != ACCESS__OPERATION__BIND || *access->address == '@')
            continue;
        const char *port = address_port(access->address);
        table_add(evidence->arena, &chosen, address_port(access->bound));
        if (!*port || string_equal(port, "0") || table_find(&chosen, port) ||
            (access->error && access->error != EADDRINUSE))
            continue;
        Finding *finding =
            rule_report(out, access, access->address, "%s the fixed port %s on the host's network",
                        access->error ? "found in use" : "bound", port);
        finding->via = access->error ? rule_listener(evidence, access) : "";
        finding->why = "Two actions that do so at the same time collide, or talk to each other.";
        finding->fix =
            "bind port 0, or give it a network of its own with the tag \"block-network\"";
        out->failure_explained |= access->error != 0;
    }
}

void review_shared_state(const Evidence *evidence, Reporter *out)
{
    review_paths(evidence, out);
    if (evidence->record->confinement->network == CONFINEMENT__NETWORK__SHARED)
        review_ports(evidence, out);
}
