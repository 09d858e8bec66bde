/* Which files of the host are libraries that a program built in or loaded. Looks at no file. */
#pragma once

#include "diagnosis/layout.h"
#include "diagnosis/programs.h"

/*
 * For a read of the host's file: the library's path within its folder ("zlib.h", "yaml/error.py"),
 * unless it is known by name to be the language's own. NULL if it is no library.
 */
const char *library_read(Programs *programs, const Layout *layout, const Access *access);
