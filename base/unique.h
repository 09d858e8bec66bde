/* Names that no other run will choose. */
#pragma once

#include "base/arena.h"

/* 16 random hexadecimal digits. */
const char *unique_name(Arena *arena);
