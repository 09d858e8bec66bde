/* What the methods of a Presentation have in common. */
#pragma once

#include <stdbool.h>

#include "proto/record.pb-c.h"

/* Whether Spinney staged the inputs as regular files, so that no link leads to their sources. */
static inline bool presentation_has_real_files(const Presentation *presentation)
{
    return presentation->method == PRESENTATION__METHOD__COPY ||
           presentation->method == PRESENTATION__METHOD__FILES ||
           presentation->method == PRESENTATION__METHOD__CACHED_COPIES;
}

/* Whether the execroot is an overlay, which cannot rename the folders of its lower layers. */
static inline bool presentation_is_overlay(const Presentation *presentation)
{
    return presentation->n_shared_folders > 0;
}
