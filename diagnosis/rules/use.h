/* What an action did with each of its inputs, by any route. */
#pragma once

#include "base/table.h"
#include "diagnosis/layout.h"

typedef struct {
    const Layout *layout;
    Table followed; /* inputs whose file was reached: by source, or by exec path if it has none */
    Table seen;     /* the exec paths of inputs that were touched at all */
    Table listed;   /* folders, by exec path or by name in the tree */
} InputUse;

InputUse *use_of(const Layout *layout);

/* Whether something got past the input's link, to the file. */
bool use_followed(const InputUse *use, const Input *input);

/* Whether it was followed, probed, or seen in a listing. */
bool use_any(const InputUse *use, const Input *input);
