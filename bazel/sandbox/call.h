/*
 * The command line of Bazel's linux-sandbox, and the statistics that it writes.
 *
 * The drop-in differs from Bazel's program on purpose. Under -h the -M mounts are really read-only,
 * and the root also has /tmp, /proc and a small /dev. A path may end in a slash or pass through a
 * link. Only descriptors 0 to 2 reach the command. Without -i, SIGINT is passed on to the command.
 * Without -p the drop-in ends with its parent process, and not with the parent's thread.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/string_list.h"
#include "base/text.h"
#include "proto/record.pb-c.h"

/*
 * A folder that no host has. The drop-in's .bazelrc lines ask for a tmpfs on it, which Spinney
 * ignores. Bazel's own program fails, and shows this path as the reason.
 */
#define SANDBOX_CALL_GUARD                                                                         \
    "/spinneys-drop-in-is-not-in-use/remove-its-lines-and-rerun-spinney-bazelrc"

/* What was not given is NULL or zero. Paths that must be absolute are also normal. */
typedef struct {
    Strings command;
    const char *directory;  /* -W */
    const char *root;       /* -h */
    const char *output;     /* -l */
    const char *errors;     /* -L */
    const char *statistics; /* -S */
    const char *debug_log;  /* -D */
    Strings writable;       /* -w */
    Strings tmpfs;          /* -e */
    Strings bind_sources;   /* -M */
    Strings bind_targets;   /* -m; one for each source */
    Strings cgroups;        /* -C */
    int timeout_seconds;    /* -T */
    int grace_seconds;      /* -t */
    bool interrupt_as_term; /* -i */
    bool no_network;        /* -n */
    bool loopback;          /* -N */
    bool fake_root;         /* -R */
    bool fake_username;     /* -U */
    bool fake_hostname;     /* -H */
    bool pseudoterminal;    /* -P */
    bool persistent;        /* -p */
    bool debug_to_errors;   /* -D without a value, as Bazel 6 gives it */
} SandboxCall;

/* Before "--", @FILE stands for the lines of that file. */
int sandbox_call_parse(Arena *arena, const Strings *arguments, SandboxCall *out, Error *error);

/* What -S writes. */
Text sandbox_statistics_encode(Arena *arena, const Usage *usage);
