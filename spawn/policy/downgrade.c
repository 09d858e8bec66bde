#include "spawn/policy/downgrade.h"

#include "spawn/policy/settings.h"

void downgrade_note(Arena *arena, Confinement *confinement, const char *name, const char *value,
                    const char *why)
{
    Setting *setting = setting_new(arena, name, value, LAYER_BACKEND, why);
    for (size_t i = 0; i < confinement->n_settings; i++) {
        if (string_equal(confinement->settings[i]->name, name)) {
            setting_override(arena, setting, confinement->settings[i]);
            confinement->settings[i] = setting;
            return;
        }
    }
    FIELD_ADD(arena, confinement, settings, setting);
}

Strings downgrades_in_words(Arena *arena, const Confinement *confinement)
{
    Strings sentences = {0};
    FOR_EACH_OF (const Setting *setting, confinement, settings)
        if (string_equal(setting->layer, LAYER_BACKEND))
            strings_addf(arena, &sentences, "%s is \"%s\": %s", setting->name, setting->value,
                         setting->source);
    return sentences;
}
