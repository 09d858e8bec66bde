/* The kinds of action that Bazel itself names. */
#pragma once

#include "base/string_list.h"

/* Whether an action with this mnemonic runs a test. */
static inline bool mnemonic_is_test(const char *mnemonic)
{
    return string_equal(mnemonic, "TestRunner");
}
