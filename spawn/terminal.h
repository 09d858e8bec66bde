/* Lending the caller's terminal to a command, without letting it type there. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Whether this process has a controlling terminal. */
bool terminal_is_attached(void);

/* Refuses the ioctls that push input, to this process and all of its descendants. */
int terminal_forbid_typing(Error *error);

/* Makes the caller's process group the foreground one of the terminal `fd`, if it is one. */
void terminal_take_foreground(int fd);
