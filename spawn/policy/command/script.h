/* As much of the shell's language as can be judged without running it. */
#pragma once

#include "base/string_list.h"

typedef struct {
    Strings *commands;
    size_t count;
    /* NULL if the script is plain; otherwise what makes it not so: "a redirection". */
    const char *obstacle;
} Script;

/* Whether the program, in any folder, is a shell of the Bourne family. */
bool script_is_shell(const char *program);

/* Whether a word is short and plain enough to be shown as a subcommand, as "push" is. */
bool script_is_subcommand(const char *word);

/* The script of `bash -c SCRIPT`, `sh -lc SCRIPT` and the like; NULL for any other command. */
const char *script_of(const Strings *command);

/*
 * A script is plain if it is commands of literal words, quoted or not, joined by "&&", "||", ";",
 * "|" or line ends. What they would run is then known exactly. Otherwise there are no commands.
 */
Script script_split(Arena *arena, const char *text);

/* Splits at blanks and removes quotes, expanding nothing. False if a quote is not closed. */
bool script_split_words(Arena *arena, const char *text, Strings *out);

/* Whatever in any script might be a program's name. */
Strings script_words(Arena *arena, const char *text);
