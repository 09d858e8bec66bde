/* A command line and its output, in which credentials are looked for. */
#include "diagnosis/redact.h"
#include "tests/fuzz/fuzz.h"

#define SECRET "QQQQ7777"

/* The value of a secret variable is hidden, whatever surrounds it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    const char *text = arena_bytes(&arena, data, size);
    Strings words = strings_split(&arena, text, '\n');

    Action__EnvEntry variable = ACTION__ENV_ENTRY__INIT;
    variable.key = "API_TOKEN";
    variable.value = SECRET;
    Action action = ACTION__INIT;
    action.args = words.items;
    action.n_args = words.count;
    ARENA_PUSH(&arena, action.env, action.n_env, &variable);
    Trace trace = TRACE__INIT;
    Record record = RECORD__INIT;
    record.action = &action;
    record.trace = &trace;
    record.confinement = &(Confinement)CONFINEMENT__INIT;
    record.presentation = &(Presentation)PRESENTATION__INIT;

    Strings shown = redact_arguments(&arena, &record, words.items, words.count);
    strings_add(&arena, &shown, redact_text(&arena, &record, text));
    for (size_t i = 0; i < shown.count; i++)
        if (strstr(shown.items[i], SECRET))
            abort();
    return 0;
}
