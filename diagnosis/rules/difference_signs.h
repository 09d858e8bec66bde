/* What a failed action's Record shows of each difference from linux-sandbox. */
#pragma once

#include "diagnosis/rules/rule.h"

typedef enum {
    SIGN_NONE,   /* the difference was not in force, or the action cannot have noticed it */
    SIGN_FAINT,  /* it could have noticed, and so could many actions that fail for other reasons */
    SIGN_WEAK,   /* it met the difference, which few actions do, and may not have minded */
    SIGN_STRONG, /* it was refused something, or it complains of the difference */
} SignStrength;

typedef struct {
    SignStrength strength;
    const char *path;     /* for the finding: a path, or the name of a call or a signal's effect */
    const Access *access; /* may be NULL */
    const char *event;    /* of a strong sign, to follow the label: "could not set /proc/sys/a" */
} Sign;

typedef Sign SignFinder(Evidence *evidence);

SignFinder sign_of_locked_mount, sign_of_kernel_setting, sign_of_forest_cache;
SignFinder sign_of_file_capabilities, sign_of_init, sign_of_piped_output, sign_of_typing;
SignFinder sign_of_exec_root;

/* In a shared forest. */
SignFinder sign_of_devices, sign_of_overlay;

/* Under the seccomp tracer. */
SignFinder sign_of_refused_call, sign_of_interrupted_call, sign_of_traced_state;
SignFinder sign_of_restarted_wait, sign_of_short_transfer, sign_of_restarted_open;

/* Whether the command's output has a text, in any case. */
bool output_says(Evidence *evidence, const char *text);
