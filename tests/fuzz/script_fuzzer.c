/* A shell script. Quoting the commands of a plain one must give a script of the same commands. */
#include "base/text.h"
#include "spawn/policy/command/script.h"
#include "tests/fuzz/fuzz.h"

static const char *spell(Arena *arena, const Script *script)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < script->count; i++) {
        for (size_t j = 0; j < script->commands[i].count; j++) {
            Strings pieces = strings_split(arena, script->commands[i].items[j], '\'');
            text_printf(&text, "'%s' ", strings_join(arena, pieces, "'\\''"));
        }
        text_add(&text, ";");
    }
    return text.bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    const char *text = arena_bytes(&arena, data, size);
    Strings words;
    if (script_split_words(&arena, text, &words))
        script_of(&words);
    script_words(&arena, text);

    Script script = script_split(&arena, text);
    Script again = script_split(&arena, spell(&arena, &script));
    if (again.obstacle || !string_equal(spell(&arena, &script), spell(&arena, &again)))
        abort();
    return 0;
}
