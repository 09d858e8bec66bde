/* What an Access amounts to, in the words that the survey and the rules use. */
#pragma once

#include "base/path.h"
#include "base/string_list.h"
#include "proto/access.h"
#include "proto/action.h"
#include "proto/presentation.h"

/* It asks for something that should be there, and changes nothing. */
static inline bool access_is_lookup(const Access *access)
{
    return (unsigned)access->operation <= ACCESS__OPERATION__LIST;
}

static inline bool access_is_change(const Access *access)
{
    return access->operation >= ACCESS__OPERATION__WRITE &&
           access->operation <= ACCESS__OPERATION__CHANGE;
}

static inline bool access_missed(const Access *access)
{
    return access->error == ENOENT && access_is_lookup(access);
}

/* readlink fails with EINVAL on what exists and is no link. */
static inline bool access_found(const Access *access)
{
    if (access->operation == ACCESS__OPERATION__READLINK && access->error == EINVAL)
        return true;
    return !access->error && access_is_lookup(access);
}

/* The contents of a file were read or run. */
static inline bool access_read(const Access *access)
{
    return !access->error && access->type != ACCESS__TYPE__FOLDER &&
           access->type != ACCESS__TYPE__SPECIAL &&
           (access->operation == ACCESS__OPERATION__READ ||
            access->operation == ACCESS__OPERATION__EXEC);
}

static inline bool access_listed(const Access *access)
{
    return !access->error && access->operation == ACCESS__OPERATION__LIST;
}

/* A file was opened for writing, or a name was made. */
static inline bool access_wrote(const Access *access)
{
    return !access->error && (access->operation == ACCESS__OPERATION__WRITE ||
                              access->operation == ACCESS__OPERATION__CREATE);
}

/* It ran a file, or looked for one in a folder that is likely to be on PATH. */
static inline bool access_seeks_program(const Access *access)
{
    size_t length = path_name(access->requested) - access->requested;
    return access->operation == ACCESS__OPERATION__EXEC ||
           (length > 4 && memcmp(access->requested + length - 4, "bin/", 4) == 0);
}

/* The address or the socket's path that a connect or a bind named. */
static inline const char *access_peer(const Access *access)
{
    return *access->address ? access->address : access_path(access);
}

/* A name came to be that was not there before. */
static inline bool access_made_name(const Access *access)
{
    return !access->error && (access->created || access->operation == ACCESS__OPERATION__MKDIR ||
                              access->operation == ACCESS__OPERATION__CREATE);
}

/* What was done, as a finding says it. */
static inline const char *access_verb(const Access *access)
{
    if (access->operation == ACCESS__OPERATION__READ)
        return "read";
    if (access->operation == ACCESS__OPERATION__EXEC)
        return "ran";
    if (access->operation == ACCESS__OPERATION__LIST)
        return "listed";
    return access_is_change(access) ? "changed" : "used";
}

/* An access that says only which process it is of, for a finding that has no access of its own. */
static inline const Access *access_standing_for(Arena *arena, uint32_t process)
{
    Access *access = ARENA_NEW(arena, Access);
    access__init(access);
    access->process = process;
    return access;
}

static inline const char *touched_file(const Touched *touched)
{
    return *touched->file ? touched->file : touched->path;
}

static inline bool record_succeeded(const Record *record)
{
    return record->outcome->command_exit_code == 0 &&
           record->outcome->ending != OUTCOME__ENDING__TIMED_OUT &&
           record->outcome->ending != OUTCOME__ENDING__NOT_STARTED;
}

static inline bool record_declares_inputs(const Record *record)
{
    return presentation_traits(record->presentation)->declares_inputs;
}

static inline bool record_is_test(const Record *record)
{
    return string_equal(record->action->mnemonic, "TestRunner");
}

/* A test has one runfiles folder, which is its own and not a tool's. */
static inline bool record_has_own_runfiles(const Record *record)
{
    return action_getenv(record->action, "TEST_SRCDIR") != NULL;
}
