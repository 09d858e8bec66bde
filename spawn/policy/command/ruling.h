/* Judges a command by the prefix rules, and a plain script by each of its parts. */
#pragma once

#include "base/string_list.h"
#include "proto/policy.pb-c.h"

typedef struct {
    Ruling *ruling;          /* without its profile */
    const PrefixRule *chose; /* the rule whose profile applies, or NULL */
    /* A note for those who ask: a script could not be judged, though it names no rule's program. */
    const char *aside;
} Judgement;

/* A program in `workspace` is never taken for the one to which a rule gives a profile. */
Judgement ruling_judge(Arena *arena, const Rules *rules, const Strings *command,
                       const char *workspace);

/* The note for a rule that matched, but whose profile was not applied. */
const char *ruling_unapplied(Arena *arena, const PrefixRule *rule, const char *reason);
