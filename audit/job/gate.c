#include "audit/job/gate.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

#define UNMENDED_FOLDER "spinney/unmended"

enum {
    LARGEST_DIAGNOSIS = 1 << 30 /* bytes */
};

int gate_open(Arena *arena, const char *fail_on, const char *baseline_file, Gate *out, Error *error)
{
    Gate gate = {.arena = arena, .fail_on = fail_on};
    if (*baseline_file && baseline_read(arena, baseline_file, &gate.baseline, error) < 0)
        return error_wrap(error, "--spinney_baseline");
    *out = gate;
    return 0;
}

void gate_apply_baseline(Gate *gate, Diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        Finding *finding = diagnosis->findings[i];
        finding->baselined = baseline_accepts(gate->arena, &gate->baseline, finding);
    }
}

bool gate_stops_finding(const Gate *gate, const Finding *finding)
{
    if (!gate->fail_on || finding->baselined)
        return false;
    bool warnings_fail = string_equal(gate->fail_on, "warning");
    return finding->level >= (warnings_fail ? FINDING__LEVEL__WARNING : FINDING__LEVEL__ERROR);
}

const char *gate_objection(const Gate *gate, const Diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (gate_stops_finding(gate, finding))
            return arena_printf(gate->arena, "%s [%s]", finding->message, finding->rule);
    }
    if (gate->fail_on && diagnosis->n_gaps)
        return arena_printf(gate->arena, "the trace is incomplete: %s", diagnosis->gaps[0]->detail);
    return NULL;
}

int gate_remember(Arena *arena, const Action *action, const UnmendedAction *unmended, Error *error)
{
    const char *path = arena_printf(arena, "%s/" UNMENDED_FOLDER "/%016" PRIx64 "-%016" PRIx64,
                                    action->output_base, record_target_key(action->label),
                                    record_action_key(action));
    if (unmended->diagnosis->verdict == DIAGNOSIS__VERDICT__CLEAN) {
        unlink(path); /* there is usually none, and one that stays only causes a rerun */
        return 0;
    }
    Text bytes = text_new(arena);
    message_encode(&unmended->base, &bytes);
    return file_write_atomically(arena, path, bytes.bytes, bytes.length, error);
}

static int review_one(Gate *gate, const char *path, StrategyReply *reply, Error *error)
{
    Arena *arena = gate->arena;
    Text bytes;
    if (file_read(arena, path, LARGEST_DIAGNOSIS, &bytes, error) < 0)
        return -1;
    UnmendedAction *action =
        message_decode(arena, &unmended_action__descriptor, bytes.bytes, bytes.length, error);
    if (!action || !action->diagnosis)
        return error_set(error, EINVAL,
                         "%s is damaged, so an earlier finding may be lost; run `bazel clean "
                         "--expunge`",
                         path);
    gate_apply_baseline(gate, action->diagnosis);
    if (gate_objection(gate, action->diagnosis)) {
        action->diagnosis = NULL;
        ARENA_PUSH(arena, reply->unmended, reply->n_unmended, action);
    }
    return 0;
}

int gate_review(Gate *gate, const char *output_base, StrategyReply *reply, Error *error)
{
    const char *folder = path_join(gate->arena, output_base, UNMENDED_FOLDER);
    if (!gate->fail_on || access(folder, F_OK) < 0)
        return 0;
    Strings names = {0};
    if (folder_list(gate->arena, AT_FDCWD, folder, &names, error) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        bool temporary = *names.items[i] == '.';
        if (!temporary &&
            review_one(gate, path_join(gate->arena, folder, names.items[i]), reply, error) < 0)
            return -1;
    }
    return 0;
}
