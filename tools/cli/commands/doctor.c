#include "audit/job/checkup.h"
#include "base/escape.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

static const char *json;

static const Flag doctor_flags[] = {
    {"--json", "FILE", "Write the checks as JSON; - is standard output", .string = &json},
    {0},
};

static int print_checkup(Arena *arena, const Checkup *checkup, Error *error)
{
    Text text = text_new(arena);
    FOR_EACH_OF (const Check *check, checkup, checks) {
        text_printf(&text, "%-4s%-10s%s\n", check->works ? "ok" : "NO", check->name,
                    escape_for_display(arena, check->detail));
        if (!check->works)
            text_printf(&text, "%14s%s\n", "", check->fix);
    }
    text_printf(&text, "\nAn audit %s run here.\n", checkup->can_audit ? "can" : "cannot");
    return console_print(text.bytes, error);
}

static int doctor(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    Strings bazel = trailing.count ? trailing : operands;
    Checkup *checkup = checkup_take(arena, bazel);
    if (console_save_json(arena, &checkup->base, json, error) < 0 ||
        (!console_names_output(json) && print_checkup(arena, checkup, error) < 0))
        return -1;
    return !checkup->can_audit;
}

const Command doctor_command = {
    .name = "doctor",
    .synopsis = "[BAZEL]",
    .summary = "Say what works on this machine, and how to mend what does not",
    .description =
        "Runs real actions to try the namespaces, the mounts, the overlay and each tracer,\n"
        "and asks Bazel for its release. The status is 0 if an audit could run, else 1.",
    .example = "spinney doctor",
    .flags = {doctor_flags},
    .main = doctor,
};
