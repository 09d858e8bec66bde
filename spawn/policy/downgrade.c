#include "spawn/policy/downgrade.h"

#include "base/string_list.h"
#include "spawn/policy/settings.h"

void downgrade_note(Arena *arena, Confinement *confinement, const char *name, const char *value,
                    const char *why)
{
    Setting *setting = setting_new(arena, name, value, LAYER_BACKEND, why);
    for (size_t i = 0; i < confinement->n_settings; i++) {
        Setting *old = confinement->settings[i];
        if (!string_equal(old->name, name))
            continue;
        for (size_t j = 0; j < old->n_overrode; j++)
            ARENA_PUSH(arena, setting->overrode, setting->n_overrode, old->overrode[j]);
        old->n_overrode = 0;
        ARENA_PUSH(arena, setting->overrode, setting->n_overrode, old);
        confinement->settings[i] = setting;
        return;
    }
    ARENA_PUSH(arena, confinement->settings, confinement->n_settings, setting);
}

Strings downgrades_in_words(Arena *arena, const Confinement *confinement)
{
    Strings sentences = {0};
    for (size_t i = 0; i < confinement->n_settings; i++) {
        const Setting *setting = confinement->settings[i];
        if (string_equal(setting->layer, LAYER_BACKEND))
            strings_add(arena, &sentences,
                        arena_printf(arena, "%s is \"%s\": %s", setting->name, setting->value,
                                     setting->source));
    }
    return sentences;
}
