/*
 * All that the library knows of its caller's environment. The library reads no variable itself: the
 * program that uses it fills this in before any other call, and before it starts a thread.
 */
#pragma once

/* Each is NULL if there is none. The folders are absolute. */
typedef struct {
    const char *user; /* USER */
    const char *home;
    const char *config_folder; /* holds spinney/spinney.rules */
    const char *cache_folder;
    const char *temporary_folder;
    const char *layer_cache, *layer_cache_mib;
    const char *tracer_socket;
    const char *dpkg_database;
    const char *search_path;      /* PATH */
    const char *const *variables; /* "NAME=VALUE" up to a NULL, for a command that inherits them */
} Caller;

extern Caller caller;
