#include "diagnosis/rules/python.h"

#include "diagnosis/rules/rule.h"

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
    if (!evidence_tool(evidence, observation->access)->python_finder)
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

bool python_resolved_by_itself(Evidence *evidence, const Observation *link, size_t before)
{
    /* The interpreter reads its script's link at once. os.path.realpath first asks what it is. */
    Occurrences here = evidence_at(evidence, access_path(link->access));
    for (size_t i = 0; i < here.count && here.items[i] < before; i++) {
        const Access *other = evidence_access(evidence, here.items[i]);
        if (other->process == link->access->process && other->no_follow &&
            other->operation == ACCESS__OPERATION__STAT)
            return false;
    }
    return true;
}

bool python_escaped_by_itself(Evidence *evidence, const Observation *link,
                              const Observation *escape)
{
    return python_resolved_by_itself(evidence, link, link->index) &&
           is_python_module(access_path(escape->access));
}
