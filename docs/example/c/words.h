#pragma once

/* How many runs of characters other than white space there are. */
int words_count(const char *text);
