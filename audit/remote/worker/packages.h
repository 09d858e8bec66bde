/*
 * A worker's package database, for its client. Reading it takes longer than most actions, so each
 * action only sends a stamp, and the client has the list made once for each stamp.
 */
#pragma once

#include "diagnosis/survey/host/packages.h"

/* Equal on workers that have the same packages. 0 if there is no database. */
uint64_t remote_packages_stamp(Arena *arena);
