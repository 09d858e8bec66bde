#include "proto/downgrades.h"

Strings downgrades_in_words(Arena *arena, const Confinement *confinement)
{
    Strings sentences = {0};
    for (size_t i = 0; i < confinement->n_settings; i++) {
        const Setting *setting = confinement->settings[i];
        if (string_equal(setting->layer, DOWNGRADE_LAYER))
            strings_add(arena, &sentences,
                        arena_printf(arena, "%s is \"%s\": %s", setting->name, setting->value,
                                     setting->source));
    }
    return sentences;
}
