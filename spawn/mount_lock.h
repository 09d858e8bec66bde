/* Keeps a command that has capabilities from undoing the sandbox's mounts. */
#pragma once

#include "base/error.h"

/*
 * Moves the caller into a copy of its mount namespace in which every mount is locked: none can be
 * unmounted, moved or made writable, whatever capabilities are held. Returns the new root folder.
 * A child process is used up, so the next fork does not get the next number.
 */
int mount_lock(Error *error);
