/* Lending the caller's terminal to a command. */
#pragma once

#include <stdbool.h>

/* Whether this process has a controlling terminal. */
bool terminal_is_attached(void);

/* Makes the caller's process group the foreground one of the terminal `fd`, if it is one. */
void terminal_take_foreground(int fd);
