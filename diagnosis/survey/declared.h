/*
 * Which inputs some real files are. Resolving every input would cost a system call each, so ever
 * wider guesses are tried, and only a file that is in fact undeclared pays for them all.
 */
#pragma once

#include "diagnosis/survey/surveyor.h"

typedef struct {
    Touched *touched;
    /* Being undeclared would be a finding. Otherwise only inputs of the same name are tried. */
    bool matters;
} Suspect;

/* Fills in each suspect's `inputs`. */
void declared_identify(Surveyor *surveyor, const Suspect *suspects, size_t count);
