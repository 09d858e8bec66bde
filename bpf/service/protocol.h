/*
 * The tracer service's socket: SOCK_SEQPACKET, with one connection for each sandbox.
 *
 *   on connecting    the service replies with a ring's descriptor;
 *   REQUEST_WATCH    brings the descriptor of a user namespace, whose events go to that ring;
 *   REQUEST_FINISH   ends that, and the reply counts what was missed.
 *
 * A client hangs up once it has read the ring to its end. A private service then uses it again.
 * A refusal is a reply with a cause, after which the service hangs up.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "bpf/kernel/event.h"

#define SERVICE_SOCKET "/run/spinney/tracer.sock"
#define SERVICE_SOCKET_VARIABLE "SPINNEY_TRACER_SOCKET"

enum {
    /* Of these messages, of the events, and of the rows that events refer to. */
    SERVICE_VERSION = 2,
};

typedef enum {
    REQUEST_WATCH = 1,
    REQUEST_FINISH,
} RequestKind;

typedef struct {
    uint32_t version;
    uint32_t kind;
} ServiceRequest;

typedef struct {
    uint32_t version;
    int32_t refusal; /* an errno value, or 0 */
    Misses misses;
    char cause[256];
} Reply;

/* Reads a request, and the namespace if it brings one. The error is EPIPE if the peer is gone. */
int request_receive(int socket, RequestKind *kind, int *namespace, Error *error);

/* Reads a reply, and the ring if `ring` is not NULL. A refusal is an error. */
int reply_receive(int socket, Misses *misses, int *ring, Error *error);

/* `path` if it is not NULL, else $SPINNEY_TRACER_SOCKET, else the system's. */
const char *service_socket_path(const char *path);

/* Returns a connection, on which no reply is awaited for ever, and its ring. */
int service_connect(const char *path, int *ring, Error *error);

/* Sends a request without waiting for its reply. `namespace` is -1 for none. */
int service_ask(int connection, RequestKind kind, int namespace, Error *error);

/*
 * Listens at `path`, for everybody or for this user alone, and makes its folder. A socket that
 * nobody answers at is replaced; anything else there is an error.
 */
int listener_open(Arena *arena, const char *path, bool private, Error *error);

/* Whether anybody listens at `path`. */
bool listener_answers(const char *path);
