/* Waiting for, and ending, a process that need not be a child. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * A pidfd, which unlike an id cannot come to mean another process. -1 if there is no such process,
 * which the functions below take for one that has ended.
 */
int process_open(pid_t pid);

bool process_ends_within(int process, int millis);

/* Sends SIGTERM, and after some seconds SIGKILL, and waits for the end. */
void process_end(int process);
