/* From the host files that a build read to the few paths that a hermetic sandbox must show it. */
#pragma once

#include "base/string_list.h"

/*
 * Appends the root of `path`, and of every link on the way to it on this machine: /usr/bin/cc needs
 * /etc/alternatives too. A system folder (/usr, /lib64) is one root. Elsewhere a root is as narrow
 * as one installed thing: /etc/passwd, /opt/jdk, ~/.cargo. It is never "/" or all of `home`, and
 * never holds one of the `sources`: the workspace and the output base, which it would uncover.
 */
void host_roots_add(Arena *arena, Strings *roots, const char *path, const char *home,
                    const Strings *sources);

/* Sorts them, and drops each that lies beneath another. Returns how many are left. */
size_t host_roots_shorten(const char **roots, size_t count);

/* Bazel's flag that mounts a root, as one word for a shell or a .bazelrc. */
const char *host_root_flag(Arena *arena, const char *root);
