/* The signals by which a user stops an audit. */
#pragma once

#include <signal.h>

/* SIGINT and SIGTERM, and SIGHUP unless it is ignored, as under nohup. */
sigset_t stop_signals(void);
