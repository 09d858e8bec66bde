/* The signals by which a user stops an audit, a helper or the tracer service. */
#pragma once

#include <signal.h>

#include "base/error.h"

/* SIGINT and SIGTERM, and SIGHUP unless it is ignored, as under nohup. */
sigset_t stop_signals(void);

/* Blocks them, and returns a signalfd for them. `before`, unless NULL, gets the former mask. */
int stop_signals_catch(sigset_t *before, Error *error);
