/*
 * Which inputs some real files are. Resolving every input would cost a system call each, so ever
 * wider guesses are tried, and only a file that is in fact undeclared pays for them all.
 */
#pragma once

#include "diagnosis/survey/surveyor.h"

typedef struct {
    const char *path; /* on the host; its folder is real */
    /* It is a folder or a link, and so is also accounted for by lying on the way to an input. */
    bool passage;
    /* It is worth resolving every input for. Otherwise only those of a like name are tried. */
    bool matters;

    /* The answer. */
    Strings inputs; /* the exec paths of those that resolve to it, or hold it */
    bool on_the_way;
} Suspect;

static inline bool suspect_is_declared(const Suspect *suspect)
{
    return suspect->inputs.count || suspect->on_the_way;
}

/* Answers for each suspect. It may be called again, and then builds on what it has learnt. */
void declared_identify(Surveyor *surveyor, Suspect *const *suspects, size_t count);
