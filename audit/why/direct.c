#include "audit/why/direct.h"

#include "audit/index/parts.h"
#include "audit/why/changes.h"
#include "base/file.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/mnemonic.h"
#include "diagnosis/knowledge/names.h"
#include "proto/action.h"

enum {
    LARGEST_SEARCHED_FILE = 1 << 20
};

static const IndexedSpawn *earlier_version(const IndexedAction *action, const IndexedSpawn *spawn)
{
    for (size_t i = action->earlier.count; i-- > 0;)
        if (action->earlier.items[i]->name == spawn->name)
            return action->earlier.items[i];
    return spawn->position == 0 && action->earlier.count ? action->earlier.items[0] : NULL;
}

static void add_stored(Arena *arena, Index *index, uint64_t blob, Changes *out)
{
    const Changes *stored = index_get_message(index, arena, blob, &changes__descriptor);
    for (size_t i = 0; stored && i < stored->n_changes; i++)
        FIELD_ADD(arena, out, changes, stored->changes[i]);
    out->basis = stored ? stored->basis : out->basis;
}

/* An exec path is the end of the path that was asked for, or of the real one. */
static void add_endings(Arena *arena, Table *endings, const char *path)
{
    for (; (path = strchr(path, '/')); path++)
        table_add(arena, endings, path + 1);
}

/* Drops the edits of inputs that the spawn never used, unless none would remain and one must. */
static void drop_unread(Arena *arena, Index *index, const IndexedSpawn *spawn, bool may_drop_all,
                        Changes *changes)
{
    if (changes->n_changes <= !may_drop_all)
        return;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const Record *record = index_get_message(index, &scratch, spawn->record, &record__descriptor);
    if (!record || !record->trace || record->trace->n_gaps)
        return;
    Table used = {0};
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        add_endings(&scratch, &used, access->requested);
        add_endings(&scratch, &used, access->resolved);
    }
    LIST(Change *) kept = {0};
    FOR_EACH_OF (Change *change, changes, changes)
        if (change->kind != CHANGE__KIND__INPUT || change->how != CHANGE__HOW__CHANGED ||
            table_find(&used, change->subject))
            LIST_ADD(arena, &kept, change);
    if (kept.count || may_drop_all)
        FIELD_SET(changes, changes, kept);
}

static bool ran_for_its_reads(const IndexedSpawn *spawn)
{
    return spawn->keyed_on_reads && spawn->source == INDEXED_SPAWN__SOURCE__RAN && !*spawn->doubt;
}

static const char *reason_without_change(const IndexedSpawn *before, const IndexedSpawn *now)
{
    if (before->failed)
        return "it failed the last time";
    if (before->standing == INDEXED_SPAWN__STANDING__DOUBTFUL)
        return "its last trace had a gap, or a file changed while it ran";
    if (before->standing != INDEXED_SPAWN__STANDING__TRACED &&
        now->standing == INDEXED_SPAWN__STANDING__TRACED)
        return "nothing changed, but its last result was made without a trace";
    if (now->failed && now->diagnosis)
        return "nothing changed, but it has a finding that the gate does not pass";
    return "nothing changed, but its outputs were removed or it may not be cached";
}

static void compare_with_earlier(Arena *arena, Index *index, const IndexedAction *action,
                                 const IndexedSpawn *spawn, DirectReasons *out)
{
    const IndexedSpawn *before = earlier_version(action, spawn);
    if (!before) {
        out->kind = FIRST_CAUSE__KIND__NEW;
        out->text = "Spinney has not seen it built in this output base before";
        return;
    }
    if (before->key != spawn->key)
        changes_in_parts(arena, index, before->parts, index, spawn->parts, &out->changes);
    add_stored(arena, index, spawn->outdated, &out->changes);
    if (before->profile != spawn->profile)
        changes_add(arena, &out->changes, CHANGE__KIND__PROFILE, "");
    bool same = before->key == spawn->key;

    /* Bazel itself does not compile again for a header that was not included. */
    bool by_reads = ran_for_its_reads(spawn) && before->keyed_on_reads && !*before->doubt;
    if (by_reads || string_equal(spawn->mnemonic, "CppCompile"))
        drop_unread(arena, index, spawn, before->failed, &out->changes);
    out->kind = same || before->failed ? FIRST_CAUSE__KIND__UNCHANGED : FIRST_CAUSE__KIND__UNKNOWN;
    out->text = same || before->failed ? reason_without_change(before, spawn)
                                       : "its key changed, and the index no longer has its parts";
}

static const char *tag_against_caching(Arena *arena, Index *index, const IndexedSpawn *spawn)
{
    const KeyParts *parts = key_parts_load(index, arena, spawn->parts);
    FOR_EACH (const char *tag, STRINGS("no-cache", "local", "no-remote-cache", "no-remote"))
        if (parts && action_has_tag(parts->action, tag))
            return arena_printf(arena, "its rule or a tag says %s, so the cache is not asked", tag);
    return NULL;
}

static void compare_with_cache(Arena *arena, Index *index, const IndexedSpawn *spawn,
                               DirectReasons *out)
{
    out->kind = FIRST_CAUSE__KIND__UNKNOWN;
    if (!index_has_blob(index, spawn->missed)) {
        if (spawn->source == INDEXED_SPAWN__SOURCE__RAN)
            out->text = tag_against_caching(arena, index, spawn);
        return;
    }
    add_stored(arena, index, spawn->missed, &out->changes);
    if (ran_for_its_reads(spawn))
        drop_unread(arena, index, spawn, false, &out->changes);
    if (out->changes.basis == CHANGES__BASIS__PARTIAL) {
        out->text = "its inputs differ, and the cache no longer lists them";
    } else if (out->changes.basis == CHANGES__BASIS__NONE) {
        out->kind = FIRST_CAUSE__KIND__NEW;
        out->text = "the cache has nothing that Spinney stored for its target";
    } else {
        out->kind = FIRST_CAUSE__KIND__UNCHANGED;
        out->text = "the cache's last has the same key; its outputs are gone, or it read another "
                    "file of the home folder";
    }
}

/* A test's later spawns are more attempts, or make its report from its log. */
DirectReasons direct_reasons(Arena *arena, Index *index, const IndexedAction *action,
                             Against against)
{
    DirectReasons first = {.changes = CHANGES__INIT};
    FOR_EACH (const IndexedSpawn *spawn, action->spawns) {
        DirectReasons reasons = {.changes = CHANGES__INIT};
        if (against == AGAINST_EARLIER)
            compare_with_earlier(arena, index, action, spawn, &reasons);
        else
            compare_with_cache(arena, index, spawn, &reasons);
        if (reasons.changes.n_changes || mnemonic_is_test(spawn->mnemonic))
            return reasons;
        first = first.text ? first : reasons;
    }
    return first;
}

static bool holds_output_base(Arena *arena, const Index *index, const char *exec_path)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const char *base = index->places.output_base;
    Text bytes;
    return file_read(&scratch, path_join(&scratch, base, exec_path), LARGEST_SEARCHED_FILE, &bytes,
                     &(Error){0}) == 0 &&
           memmem(bytes.bytes, bytes.length, base, strlen(base));
}

const char *direct_cure(Arena *arena, const Index *index, const Change *change, Against against)
{
    const char *subject = change->subject;
    if (change->kind == CHANGE__KIND__VARIABLE && string_equal(subject, "PATH"))
        return "keep each user's PATH out of the key: build --incompatible_strict_action_env";
    if (change->kind != CHANGE__KIND__INPUT)
        return "";
    if (string_ends_with(subject, "/stable-status.txt") ||
        string_ends_with(subject, "/volatile-status.txt"))
        return "stamp only releases: build --nostamp, and give what changes often no STABLE_ key";
    if (path_is_in_pycache(subject))
        return "bytecode holds times and paths: leave **/__pycache__/** out of the glob";
    if (exec_path_within_external(subject) && holds_output_base(arena, index, subject))
        return "it holds the output base's absolute path: have its repository rule write a "
               "relative one";
    if (against == AGAINST_CACHE && change->how == CHANGE__HOW__ADDED &&
        !path_beneath(subject, BAZEL_OUT))
        return "if a glob matches it and it is not checked in, remove it or exclude it";
    return "";
}
