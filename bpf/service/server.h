/*
 * The tracer service: it loads the kernel program once, and lends it to people without privilege,
 * each for the user namespaces that they own. It never reads an event. See protocol.h.
 *
 * One thread serves all clients, so a hostile user could stall the service by sending a descriptor
 * that is slow to close.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct Server Server;

typedef struct {
    size_t user_limit;   /* sandboxes at a time */
    int64_t idle_millis; /* without any, after which the program is detached */
    /* A client can read its ring for ever, so this is only for a service that has one user. */
    bool reuses_rings;
} ServerOptions;

/* Loads the program, and shows that it can be attached. NULL on failure. */
Server *server_open(Arena *arena, const ServerOptions *options, Error *error);

/* Serves until the descriptor `stop` is readable, or `lifeline`, which may be -1, is at its end. */
int server_run(Server *server, int listener, int stop, int lifeline, Error *error);

/* Takes NULL. */
void server_close(Server *server);
