/* Records to store and to report on. */
#pragma once

#include "proto/record.pb-c.h"

/* A complete trace of a command that succeeded and touched nothing. */
Record *sample_record(const char *label, const char *mnemonic, const char *output);

void sample_add_input(Record *record, const char *path);
void sample_add_read(Record *record, const char *path);
