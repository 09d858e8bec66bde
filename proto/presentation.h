/*
 * What follows from the way in which inputs were presented. Code asks for the property that it
 * needs and not for the method, so a new method takes one row here and no branch elsewhere.
 */
#pragma once

#include <stdbool.h>

#include "proto/record.pb-c.h"

typedef struct {
    bool declares_inputs;  /* it is an action with an execroot, and no command in any folder */
    bool staged;           /* Spinney made its execroot, and could have made it another way */
    bool shares_exec_root; /* it ran among all sources and outputs, where the real files lie */
    bool links;            /* each input whose source lies elsewhere is a link to that */
    bool copies;           /* inputs are regular files, and no link leads to their sources */
    bool uncopied;         /* those files are the sources themselves, read through an overlay */
    bool adopted; /* another program made its sandbox, and told Spinney only the command line */
} PresentationTraits;

static inline const PresentationTraits *presentation_traits(const Presentation *presentation)
{
    static const PresentationTraits traits[] = {
        [PRESENTATION__METHOD__SYMLINK] = {.declares_inputs = true, .staged = true, .links = true},
        [PRESENTATION__METHOD__SHARED] = {.declares_inputs = true, .staged = true, .links = true},
        [PRESENTATION__METHOD__COPY] = {.declares_inputs = true, .staged = true, .copies = true},
        [PRESENTATION__METHOD__FILES] = {.declares_inputs = true,
                                         .staged = true,
                                         .copies = true,
                                         .uncopied = true},
        [PRESENTATION__METHOD__CACHED_COPIES] = {.declares_inputs = true,
                                                 .staged = true,
                                                 .copies = true},
        [PRESENTATION__METHOD__ADOPTED] = {.declares_inputs = true, .links = true, .adopted = true},
        [PRESENTATION__METHOD__UNSANDBOXED] = {.declares_inputs = true, .shares_exec_root = true},
        [PRESENTATION__METHOD__REMOTE] = {.declares_inputs = true, .copies = true},
        [PRESENTATION__METHOD__IN_PLACE] = {0},
    };
    return &traits[presentation->method];
}

static inline bool presentation_has_real_files(const Presentation *presentation)
{
    return presentation_traits(presentation)->copies;
}

/* Whether the execroot is an overlay, which cannot rename the folders of its lower layers. */
static inline bool presentation_is_overlay(const Presentation *presentation)
{
    return presentation->n_shared_folders > 0;
}

/* Bazel does not tell linux-sandbox what an action's outputs are. */
static inline bool record_knows_outputs(const Record *record)
{
    return record->action->n_outputs || !presentation_traits(record->presentation)->adopted;
}
