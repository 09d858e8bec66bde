/*
 * Each exemption of the rules, under the name of its predicate. A story is told twice: once so that
 * it is exempt and gives no error or warning, and once with the least change that must give one.
 */
#pragma once

#include "base/path.h"
#include "diagnosis/rules/reporter.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "spawn/policy/calls.h"
#include "tests/diagnosis/story.h"
#include "tests/support/policy.h"

/* For a case that another rule reports. Each telling gives exactly its lines. */
#define EXEMPTION_GIVING(name, of_case, of_partner)                                                \
    static void name##_story(bool exempt);                                                         \
    Test(exemptions, name##_spares_its_case)                                                       \
    {                                                                                              \
        name##_story(true);                                                                        \
        assert_findings(of_case);                                                                  \
    }                                                                                              \
    Test(exemptions, name##_leaves_its_partner)                                                    \
    {                                                                                              \
        name##_story(false);                                                                       \
        assert_findings(of_partner);                                                               \
    }                                                                                              \
    static void name##_story(bool exempt)

/* Both tellings give `others`, lines that sort before the partner's own `finding`. */
#define EXEMPTION_BESIDE(name, others, finding) EXEMPTION_GIVING(name, others, others finding "\n")

#define EXEMPTION(name, finding) EXEMPTION_BESIDE(name, "", finding)

static inline void declare(const char *path)
{
    fixture_write(path_join(arena, "ws", path), "");
    story_input(path);
}

static inline Output *declare_output(const char *path)
{
    Output *output = message_new(arena, &output__descriptor);
    output->path = path;
    FIELD_ADD(arena, record->action, outputs, output);
    return output;
}

static inline void exec_with(Strings words)
{
    story_exec(words.items[0]);
    FIELD_SET(record->trace->processes[record->trace->n_processes - 1], args,
              strings_concat(arena, words, (Strings){0}));
}
