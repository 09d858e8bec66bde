#include "audit/remote/join.h"

#include <sys/param.h>

#include "audit/remote/copied_tools.h"
#include "base/path.h"
#include "base/unique.h"
#include "diagnosis/access.h"
#include "diagnosis/survey/survey.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/gap.h"
#include "proto/store/record_file.h"

RemoteTrace *remote_trace_decode(Arena *arena, ProtobufCBinaryData frame)
{
    RemoteTrace *trace = evidence_decode(arena, &remote_trace__descriptor, frame);
    if (!trace || *trace->exec_root != '/')
        return NULL;
    Action action = ACTION__INIT;
    Survey survey = SURVEY__INIT;
    survey.embedded_paths = trace->embedded_paths;
    survey.n_embedded_paths = trace->n_embedded_paths;
    Record record = RECORD__INIT;
    record.action = &action;
    record.trace = trace->trace;
    record.outcome = trace->outcome;
    record.survey = &survey;
    return record_check(arena, &record, &(Error){0}) < 0 ? NULL : trace;
}

/* A worker may mount the client's home folder, or be the same machine. */
static const char *choose_home(const RemoteTrace *remote, const RemoteClient *client)
{
    FOR_EACH_OF (const Access *access, remote->trace, accesses)
        if (access_read(access) && path_beneath(access_path(access), client->home) &&
            !path_beneath(access->requested, remote->exec_root))
            return client->home;
    return strlen(remote->home) > 1 && *remote->home == '/' ? remote->home : "";
}

/* Under --experimental_sibling_repository_layout the input root is the folder above the command. */
static const char *folder_of_siblings(Arena *arena, const Action *action, const char *exec_root)
{
    size_t first = inputs_lower_bound(action->inputs, action->n_inputs, "../");
    bool has_any = first < action->n_inputs && string_after(action->inputs[first]->path, "../");
    return has_any ? path_parent(arena, exec_root) : "";
}

/*
 * What the action read in a scratch folder and did not make is the worker's, or an earlier
 * action's. But what it only came upon in a listing, as a JVM does its neighbours' hsperfdata, it
 * would have done without in a sandbox.
 */
static void expose_files_sought(MountTable *table, const Trace *trace, const char *root)
{
    Table own_or_listed = {0};
    FOR_EACH_OF (const Access *access, trace, accesses) {
        const char *path = access_path(access);
        if (*path != '/' || !mount_table_is_scratch(table, path) ||
            path_beneath(access->requested, root))
            continue;
        if (access_made_name(access) || access->truncated || access->created ||
            access_listed(access))
            table_add(table->arena, &own_or_listed, path);
        else if (access_read(access) && !table_find_upwards(&own_or_listed, path, strlen(path)))
            mount_table_add(table, SANDBOX_MOUNT__KIND__READ_ONLY, path, path);
    }
}

/* A worker's /tmp and $TMPDIR count as the action's own scratch folders, as in a sandbox. */
static void describe_mounts(Arena *arena, Record *record, const char *temporary_folder)
{
    const char *root = record->presentation->exec_root;
    MountTable table = mount_table_new(arena, CONFINEMENT__HOST__WRITABLE);
    mount_table_add(&table, SANDBOX_MOUNT__KIND__WRITABLE, "/dev/shm", "/dev/shm");
    FOR_EACH (const char *folder, STRINGS("/tmp", temporary_folder))
        if (*folder == '/' && folder[1] && !path_beneath(folder, root))
            mount_table_add(&table, SANDBOX_MOUNT__KIND__WRITABLE, "", folder)->made_empty = true;
    mount_table_add(&table, SANDBOX_MOUNT__KIND__FOREST, root, root);

    expose_files_sought(&table, record->trace, root);
    mount_table_store(&table, record);
}

/* The outputs that the worker was not told of are taken to be there, and Bazel checks that. */
static void name_products(Arena *arena, const Action *action, Outcome *outcome)
{
    Product **products = ARENA_ARRAY(arena, Product *, action->n_outputs);
    for (size_t i = 0; i < action->n_outputs; i++) {
        products[i] = message_new(arena, &product__descriptor);
        products[i]->path = action->outputs[i]->path;
        if (i < outcome->n_products)
            products[i]->type = outcome->products[i]->type;
        else
            products[i]->type =
                action->outputs[i]->directory ? PRODUCT__TYPE__FOLDER : PRODUCT__TYPE__FILE;
    }
    outcome->products = products;
    outcome->n_products = action->n_outputs;
}

static const HostIndex *packages_of(Arena *arena, const RemoteClient *client)
{
    return client->packages ?: inventory_index(arena, inventory_take(arena, &(HostFiles){0}));
}

void remote_survey(Arena *arena, Record *record, const RemoteTrace *remote,
                   const RemoteClient *client)
{
    if (remote->packages && !client->packages)
        trace_add_gap(arena, record->trace, "unknown-packages",
                      "the worker's packages could not be listed, so its files were not judged");
    RemoteFacts facts = {.packages = packages_of(arena, client)};
    FOR_EACH_OF (RemoteFile *file, remote, files)
        table_insert(arena, &facts.files, file->path, NULL)->value = file;
    survey_action(arena, record,
                  &(SurveyOptions){.rules = client->policy->rules, .remote = &facts});
    copied_tools_excuse_libraries(arena, record);
    /* All that a test leaves is its log, which nothing is built from. */
    if (record_is_test(record))
        return;
    record->survey->embedded_paths = remote->embedded_paths;
    record->survey->n_embedded_paths = remote->n_embedded_paths;
}

Record *remote_join(Arena *arena, RemoteTrace *trace, const RemoteClient *client, Error *error)
{
    Action *action = client->action;
    if (action_settle(arena, action, "/", error) < 0)
        return NULL;
    Record *record = record_new(arena, action);
    record->id = unique_name(arena);
    record->start_unix_micros = trace->start_unix_micros;
    record->home = choose_home(trace, client);
    record->confinement = client->policy->confinement;
    record->ruling = client->policy->ruling;
    record->trace = trace->trace;
    record->outcome = trace->outcome;
    record->timings->run_micros = MAX(0, MIN(trace->run_micros, INT64_MAX >> 16));
    record->presentation->method = PRESENTATION__METHOD__REMOTE;
    record->presentation->exec_root = trace->exec_root;
    record->presentation->sandbox = folder_of_siblings(arena, record->action, trace->exec_root);
    record->presentation->entries = record->action->n_inputs;
    record->remote = message_new(arena, &remote_host__descriptor);
    record->remote->platform = client->platform;

    name_products(arena, record->action, record->outcome);
    describe_mounts(arena, record, trace->temporary_folder);
    if (!trace->exec_root[1])
        trace_add_gap(
            arena, record->trace, "not-traced",
            "the worker ran it in /, where its inputs cannot be told from the worker's files");
    return record;
}

void remote_complete(Arena *arena, Record *record, const RemoteClient *client)
{
    survey_complete(arena, record);
    /* An input that is still in the remote cache has not changed when Bazel downloads it. */
    const InputStamps *stamps = record->survey->stamps;
    for (size_t i = 0; stamps && i < record->action->n_inputs; i++) {
        const Input *input = record->action->inputs[i];
        if (stamps->sizes[i] < 0 && input->digest)
            stamps = record->survey->stamps = NULL;
    }
    HostFiles files = {.elsewhere = packages_of(arena, client)};
    inventory_note(arena, &files, record);
    record->remote->inventory = inventory_take(arena, &files);
}
