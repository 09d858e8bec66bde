/* What declared inputs that nothing reads cost a build, and where they come from. */
#include "bazel/names/label.h"
#include "diagnosis/report/builder.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

/* Editing each declared file once reruns an action `declared` times, `unread` of them in vain. */
typedef struct {
    uint32_t actions;
    uint64_t run_micros;
    double rerun_micros, wasted_micros;
} MnemonicSums;

void unread_add_action(ReportBuilder *builder, const Record *record, size_t declared, size_t unread)
{
    const Action *action = record->action;
    uint64_t key[] = {record_target_key(action->label), record_action_key(action)};
    bool added = false;
    if (declared)
        table_insert_bytes(builder->arena, &builder->read_actions, key, sizeof(key), &added);
    if (!added)
        return;

    MnemonicSums *mnemonic =
        table_obtain(builder->arena, &builder->unread, action->mnemonic, sizeof(MnemonicSums));
    uint64_t micros = record->timings->run_micros;
    mnemonic->actions++;
    mnemonic->run_micros += micros;
    mnemonic->rerun_micros += (double)micros * (double)declared;
    mnemonic->wasted_micros += (double)micros * (double)unread;
}

static int compare_savings(const void *left, const void *right)
{
    const KeyOnReads *a = *(KeyOnReads *const *)left, *b = *(KeyOnReads *const *)right;
    uint64_t of_a = a->run_micros * a->percent_saved, of_b = b->run_micros * b->percent_saved;
    return COMPARE(of_b, of_a) ?: strcmp(a->mnemonic, b->mnemonic);
}

static void list_savings(Arena *arena, const Table *sums, Report *report)
{
    FOR_EACH_ENTRY (entry, sums) {
        const MnemonicSums *mnemonic = entry->value;
        if (mnemonic->wasted_micros == 0)
            continue;
        KeyOnReads *saving = message_new(arena, &key_on_reads__descriptor);
        saving->mnemonic = entry->key;
        saving->actions = mnemonic->actions;
        saving->run_micros = mnemonic->run_micros;
        saving->percent_saved = (uint32_t)(100 * mnemonic->wasted_micros / mnemonic->rerun_micros);
        FIELD_ADD(arena, report, key_on_reads, saving);
    }
    sort_pointers(report->key_on_reads, report->n_key_on_reads, compare_savings);
}

/* From "deps :json", as one package writes it, to the spelling that all packages share. */
static const char *absolute_entry(Arena *arena, const char *entry, const char *target)
{
    int length = (int)strcspn(entry, " ");
    const char *written = entry + length + (entry[length] != '\0');
    if (*written != '@' && !string_after(written, "//"))
        written =
            arena_printf(arena, "%s:%s", label_package(arena, target), written + (*written == ':'));
    return arena_printf(arena, "%.*s %s", length, entry, label_normalize(arena, written));
}

static int compare_entries(const void *left, const void *right)
{
    const UnusedEntry *a = *(UnusedEntry *const *)left, *b = *(UnusedEntry *const *)right;
    int order = unread_compare_times(a->run_micros, b->run_micros);
    return order ?: COMPARE(b->n_targets, a->n_targets) ?: strcmp(a->entry, b->entry);
}

static void group_by_entry(Arena *arena, Report *report)
{
    Table groups = {0};
    FOR_EACH_OF (const UnusedInputs *target, report, unused_inputs) {
        FOR_EACH_OF (const char *entry, target, entries) {
            const char *name = absolute_entry(arena, entry, target->label);
            TableEntry *slot = table_insert(arena, &groups, name, NULL);
            if (!slot->value)
                FIELD_ADD(arena, report, unused_entries,
                          slot->value = message_new(arena, &unused_entry__descriptor));
            UnusedEntry *group = slot->value;
            group->entry = name;
            group->run_micros += target->run_micros;
            FIELD_ADD(arena, group, targets, target->label);
        }
    }
    sort_pointers(report->unused_entries, report->n_unused_entries, compare_entries);
}

void unread_close(const ReportBuilder *builder)
{
    list_savings(builder->arena, &builder->unread, builder->report);
    group_by_entry(builder->arena, builder->report);
}
