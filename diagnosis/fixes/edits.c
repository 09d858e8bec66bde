#include "diagnosis/fixes/edits.h"

#include "base/escape.h"
#include "base/table.h"
#include "bazel/names/label.h"

bool edit_can_name(Arena *arena, const char *label)
{
    return !strpbrk(label, "|\\") && escape_for_display(arena, label) == label &&
           !strchr(label_name(label), ':');
}

bool edit_can_change(Arena *arena, const char *label)
{
    const char *name = label_name(label);
    bool means_many = string_equal(name, "all") || string_equal(name, "*") || *name == '%';
    return label_is_in_main_repository(label) && edit_can_name(arena, label) && !means_many;
}

const char *edit_line(Arena *arena, const char *verb, const char *attribute, Strings values,
                      const char *target)
{
    Text line = text_new(arena);
    text_printf(&line, "%s %s", verb, attribute);
    /* Buildozer splits a command at spaces, unless they are escaped. */
    FOR_EACH (const char *value, values)
        text_printf(&line, " %s", strings_join(arena, strings_split(arena, value, ' '), "\\ "));
    text_printf(&line, "|%s", target);
    return line.bytes;
}

const char *edit_target(const char *edit)
{
    const char *bar = strrchr(edit, '|');
    return bar ? bar + 1 : "";
}

Strings edit_commands(Arena *arena, Strings edits)
{
    Strings commands = {0};
    FOR_EACH (const char *edit, edits)
        strings_addf(arena, &commands, "buildozer %s %s",
                     escape_for_shell(arena, arena_bytes(arena, edit, strcspn(edit, "|"))),
                     escape_for_shell(arena, edit_target(edit)));
    return commands;
}

void fixes_script(const Report *report, Text *out)
{
    SCOPED_ARENA Arena scratch = arena_like(out->arena);
    Table written = {0};
    FOR_EACH_OF (const Finding *finding, report, findings) {
        if (finding->level == FINDING__LEVEL__NOTE || finding->guess)
            continue;
        FOR_EACH_OF (const char *edit, finding, edits)
            if (!strpbrk(edit, "\r\n") && table_add(&scratch, &written, edit))
                text_printf(out, "%s\n", edit);
    }
}
