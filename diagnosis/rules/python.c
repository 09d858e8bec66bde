#include "diagnosis/rules/python.h"

#include "diagnosis/rules/rule.h"

bool python_is_process(Evidence *evidence, const Access *access)
{
    const Trace *trace = evidence->record->trace;
    if (!evidence->pythons) {
        evidence->pythons = ARENA_NEW(evidence->arena, Table);
        for (size_t i = 0; i < trace->n_accesses; i++) {
            /* An interpreter cannot start without this package, wherever it is embedded. */
            const Access *read = trace->accesses[i];
            const Process *process = diagnosis_process(evidence->builder, read);
            if (access_found(read) && strstr(read->requested, "/encodings/__init__.py"))
                table_insert_bytes(evidence->arena, evidence->pythons, &process, sizeof(process),
                                   NULL);
        }
    }
    const Process *process = diagnosis_process(evidence->builder, access);
    return string_after(path_name(process->program), "python") ||
           table_find_bytes(evidence->pythons, &process, sizeof(process));
}

static bool is_python_module(const char *path)
{
    static const char *const suffixes[] = {".py", ".pyc", ".so"};
    return string_ends_with_any(path, suffixes, COUNT_OF(suffixes));
}

bool python_goes_on_importing(const Evidence *evidence, const Observation *observation)
{
    size_t index = observation->index;
    for (const Access *next; (next = evidence_step(evidence, observation, &index, 1));) {
        if (is_python_module(next->requested))
            return true;
        if (!next->error && next->type != ACCESS__TYPE__FOLDER && !access_listed(next))
            return false;
    }
    return false;
}

bool python_lists_like_finder(Evidence *evidence, const Observation *observation)
{
    if (!python_is_process(evidence, observation->access))
        return false;
    bool timed = false;
    Occurrences here = evidence_at(evidence, access_path(observation->access));
    for (size_t i = 0; i < here.count && here.items[i] < observation->index; i++) {
        const Access *earlier = evidence_access(evidence, here.items[i]);
        if (earlier->process != observation->access->process)
            continue;
        if (access_listed(earlier))
            return false;
        timed = timed || (earlier->operation == ACCESS__OPERATION__STAT && !earlier->no_follow &&
                          !string_after(earlier->call, "open"));
    }
    return timed;
}
