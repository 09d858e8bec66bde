/* Finding the tracer service, and asking it. */
#pragma once

#include "bpf/service/protocol.h"

/* `path` if it is not NULL, else $SPINNEY_TRACER_SOCKET, else the system's. */
const char *service_socket_path(const char *path);

/* Returns a connection, on which no reply is awaited for ever, and its ring. */
int service_connect(const char *path, int *ring, Error *error);

/* Sends a request without waiting for its reply. `namespace` is -1 for none. */
int service_ask(int connection, RequestKind kind, int namespace, Error *error);
