/* The part of redact.h that goes through a Diagnosis. A credential can be part of a file's name. */
#include "base/text.h"
#include "diagnosis/redact.h"

static void redact_list(const Redactor *redactor, const char **strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        strings[i] = redactor_apply(redactor, strings[i]);
}

/* Redacts all of a text but the places where it has `kept`. */
static const char *redact_around(const Redactor *redactor, const char *text, const char *kept)
{
    Arena *arena = redactor->arena;
    if (redactor_apply(redactor, text) == text)
        return text;
    Text out = text_new(arena);
    for (const char *at; *kept && (at = strstr(text, kept)); text = at + strlen(kept)) {
        text_add(&out, redactor_apply(redactor, arena_bytes(arena, text, at - text)));
        text_add(&out, kept);
    }
    text_add(&out, redactor_apply(redactor, text));
    return out.bytes;
}

static void redact_denial(const Redactor *redactor, Denial *denial)
{
    const char **texts[] = {&denial->subject, &denial->because, &denial->flag,
                            &denial->profile_line, &denial->advice};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = redactor_apply(redactor, *texts[i]);
    for (size_t i = 0; i < denial->n_attempts; i++)
        redact_list(redactor, denial->attempts[i]->chain, denial->attempts[i]->n_chain);
}

static void redact_finding(const Redactor *redactor, Finding *finding)
{
    /* A file that is to be declared keeps its name, which the workspace shows anyway. */
    const char *kept = finding->path;
    if (finding->need == FINDING__NEED__NONE) {
        kept = "";
        finding->path = redactor_apply(redactor, finding->path);
        finding->fix = redactor_apply(redactor, finding->fix);
    }
    const char **texts[] = {&finding->message,  &finding->via,   &finding->cause, &finding->program,
                            &finding->writable, &finding->where, &finding->wanted};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = redact_around(redactor, *texts[i], kept);

    redact_list(redactor, finding->chain, finding->n_chain);
    redact_list(redactor, finding->files, finding->n_files);
    for (size_t i = 0; i < finding->n_excerpts; i++)
        finding->excerpts[i] = redactor_apply_to_contents(redactor, finding->excerpts[i]);
    if (finding->denial)
        redact_denial(redactor, finding->denial);
}

void redact_diagnosis(Arena *arena, const Record *record, Diagnosis *diagnosis)
{
    if (!diagnosis->n_findings && !diagnosis->n_wanted)
        return;
    Redactor redactor = redactor_of(arena, record);
    for (size_t i = 0; i < diagnosis->n_findings; i++)
        redact_finding(&redactor, diagnosis->findings[i]);
    for (size_t i = 0; i < diagnosis->n_wanted; i++)
        diagnosis->wanted[i]->name = redactor_apply(&redactor, diagnosis->wanted[i]->name);
}
