#include "spawn/policy/describe.h"

#include "base/escape.h"
#include "proto/codec/message.h"
#include "spawn/policy/settings.h"

static const char *with_source(Arena *arena, const Setting *setting)
{
    return arena_printf(arena, "%s (%s: %s)", setting->value, setting->layer, setting->source);
}

static void describe_setting(Text *out, const Setting *setting)
{
    Arena *arena = out->arena;
    text_printf(out, "  %-18s %-24s  %s: %s\n", escape_for_display(arena, setting->name),
                escape_for_display(arena, setting->value),
                escape_for_display(arena, setting->layer),
                escape_for_display(arena, setting->source));
}

void policy_describe_settings(Text *out, const Confinement *confinement)
{
    Arena *arena = out->arena;
    FOR_EACH_OF (const Setting *setting, confinement, settings) {
        describe_setting(out, setting);
        for (size_t j = setting->n_overrode; j-- > 0;) {
            const Setting *old = setting->overrode[j];
            const char *was = with_source(arena, old);
            if (!string_equal(old->name, setting->name))
                was = arena_printf(arena, "%s %s", old->name, was);
            text_printf(out, "  %-18s   overrode %s\n", "", escape_for_display(arena, was));
        }
    }
}

void policy_describe_limits(Text *out, const Confinement *confinement)
{
    Strings names = STRINGS("profile", "backend", "host", "network", "private_tmp", "writable",
                            "tmpfs", "hidden");
    FOR_EACH_OF (const Setting *setting, confinement, settings)
        if (strings_contain(names, setting->name))
            describe_setting(out, setting);
}

static void add_row(Text *out, const char *name, const char *value)
{
    text_printf(out, "  %-18s %s\n", name, escape_for_display(out->arena, value));
}

void policy_describe_ruling(Text *out, const Ruling *ruling)
{
    Arena *arena = out->arena;
    const ProtobufCEnumDescriptor *decisions = &ruling__decision__descriptor;
    add_row(out, "decision",
            arena_printf(arena, "%s%s", message_enum_name(arena, decisions, ruling->decision),
                         ruling->n_matched_rules ? "" : " (no rule matches)"));
    FOR_EACH_OF (const MatchedRule *rule, ruling, matched_rules) {
        Text line = text_new(arena);
        text_printf(&line, "%s:%u: %s %s", rule->file, rule->line, rule->pattern,
                    message_enum_name(arena, decisions, rule->decision));
        if (*rule->profile)
            text_printf(&line, ", profile \"%s\"", rule->profile);
        if (*rule->justification)
            text_printf(&line, ": %s", rule->justification);
        add_row(out, "rule", line.bytes);
    }
    FOR_EACH_OF (const char *note, ruling, notes)
        add_row(out, "note", note);
}

/* By name, and a member of a list by its value too. */
static Table index_settings(Arena *arena, const Confinement *confinement)
{
    Table table = {0};
    FOR_EACH_OF (Setting *setting, confinement, settings) {
        const char *key = setting_is_list(setting->name)
                              ? arena_printf(arena, "%s %s", setting->name, setting->value)
                              : setting->name;
        table_put(arena, &table, key, setting);
    }
    return table;
}

Strings policy_differences(Arena *arena, const Confinement *before, const Confinement *after)
{
    Table old = index_settings(arena, before), new = index_settings(arena, after);
    Strings lines = {0};
    FOR_EACH_ENTRY (entry, &old) {
        const Setting *setting = entry->value, *now = table_get(&new, entry->key);
        const char *was = with_source(arena, setting);
        if (!now)
            strings_addf(arena, &lines, "%s: removed %s", setting->name, was);
        else if (!string_equal(was, with_source(arena, now)))
            strings_addf(arena, &lines, "%s: %s -> %s", setting->name, was,
                         with_source(arena, now));
    }
    FOR_EACH_ENTRY (entry, &new) {
        const Setting *setting = entry->value;
        if (!table_find(&old, entry->key))
            strings_addf(arena, &lines, "%s: added %s", setting->name, with_source(arena, setting));
    }
    return lines;
}
