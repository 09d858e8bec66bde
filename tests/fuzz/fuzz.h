/* What every fuzzer defines, and ways to hand its input to code that reads files. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "base/arena.h"
#include "proto/report.pb-c.h"

/* libFuzzer calls this, and so does replay_test.c. It aborts if a property does not hold. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory that holds the bytes. It lasts until the caller closes `*fd`. */
const char *fuzz_file(Arena *arena, const void *bytes, size_t size, int *fd);

/* A new, empty folder. It goes with its variable: `SCOPED_FOLDER const char *folder = ...` */
const char *fuzz_folder(Arena *arena);
void fuzz_folder_remove(const char **folder);

#define SCOPED_FOLDER SCOPED(fuzz_folder_remove)

/* Writes a file in such a folder, and returns its path. */
const char *fuzz_write(Arena *arena, const char *folder, const char *name, const void *bytes,
                       size_t size);

/* Writes the summary and each format of a report, and throws the text away. */
void fuzz_write_every_format(Arena *arena, const Report *report);
