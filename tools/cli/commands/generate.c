/* The manual page and the shell completions, made from the commands' tables. */
#include "base/escape.h"
#include "base/version.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

static void add_roff(Text *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        bool starts_line = at == text || at[-1] == '\n';
        if (starts_line && *at == '.') /* which would begin a request */
            text_add(out, "\\&.");
        else if (*at == '-')
            text_add(out, "\\-");
        else if (*at == '\\')
            text_add(out, "\\e");
        else if (*at == '\'')
            text_add(out, "\\(aq");
        else
            text_add_char(out, *at);
    }
    text_add_char(out, '\n');
}

static void add_page_section(Text *out, const Command *command)
{
    Arena *arena = out->arena;
    text_add(out, ".SS\n");
    add_roff(out, arena_printf(arena, "spinney %s %s", command->name, command->synopsis));
    add_roff(out, command->description);
    FOR_EACH (const Flag *flag, command_flags(out->arena, command)) {
        text_add(out, ".TP\n.B\n");
        add_roff(out, arena_printf(arena, "%s %s", flag->name, flag->value ?: ""));
        add_roff(out, arena_printf(arena, "%s.", flag->help));
    }
    text_add(out, ".PP\n.EX\n");
    add_roff(out, command->example);
    text_add(out, ".EE\n");
}

static void manual_page(Text *out, Commands listed)
{
    text_add(out, ".TH SPINNEY 1 \"\" \"Spinney " SPINNEY_VERSION "\"\n"
                  ".SH NAME\n"
                  "spinney \\- sandbox build actions and name their undeclared dependencies\n"
                  ".SH SYNOPSIS\n"
                  ".B spinney\n"
                  ".I COMMAND\n"
                  ".RI [ ARGUMENTS ...]\n"
                  ".SH DESCRIPTION\n"
                  "Spinney runs each action of a Bazel build in a sandbox, watches what it\n"
                  "touches, and says what it needed but did not declare.\n"
                  ".SH COMMANDS\n");
    FOR_EACH (const Command *command, listed)
        add_page_section(out, command);
    text_add(out, ".SH SEE ALSO\n"
                  "The full manual is in share/doc/spinney, under the installation's prefix.\n");
}

static const char *choices_of(Arena *arena, const Flag *flag)
{
    return strings_join(arena, flag_choices(arena, flag), " ");
}

static void add_bash_case(Text *out, const Command *command)
{
    Text names = text_new(out->arena);
    text_printf(out, "    %s)\n        case $previous in\n", command->name);
    FOR_EACH (const Flag *flag, command_flags(out->arena, command)) {
        text_printf(&names, " %s", flag->name);
        if (*choices_of(out->arena, flag))
            text_printf(out, "        %s) words='%s' ;;\n", flag->name,
                        choices_of(out->arena, flag));
    }
    text_printf(out, "        *) [[ $current != -* ]] || words='--help%s' ;;\n        esac ;;\n",
                names.bytes);
}

/* Where there are no words to offer, bash falls back to file names. */
static void bash_completion(Text *out, Commands listed)
{
    text_add(out, "_spinney() {\n"
                  "    local current=${COMP_WORDS[COMP_CWORD]} words=\n"
                  "    local previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
                  "    [[ $current != = ]] || current=\n"
                  "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                  "    ((COMP_CWORD > 1)) || words='--help --version");
    FOR_EACH (const Command *command, listed)
        text_printf(out, " %s", command->name);
    text_add(out, "'\n    ((COMP_CWORD == 1)) || case ${COMP_WORDS[1]} in\n");
    FOR_EACH (const Command *command, listed)
        add_bash_case(out, command);
    text_add(out, "    esac\n"
                  "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
                  "}\n"
                  "complete -o default -F _spinney spinney\n");
}

static const char *zsh_specification(Arena *arena, const Flag *flag)
{
    Text text = text_new(arena);
    text_printf(&text, "%s%s%s[", flag->list ? "*" : "", flag->name,
                flag->value && flag->name[1] == '-' ? "=" : "");
    for (const char *at = flag->help; *at; at++)
        text_printf(&text, "%s%c", strchr("[]:\\", *at) ? "\\" : "", *at);
    text_add_char(&text, ']');
    if (*choices_of(arena, flag))
        text_printf(&text, ":value:(%s)", choices_of(arena, flag));
    else if (flag->value)
        text_add(&text, ":value:_files");
    return escape_for_shell(arena, text.bytes);
}

static void zsh_completion(Text *out, Commands listed)
{
    Arena *arena = out->arena;
    text_add(out, "#compdef spinney\n\nlocal -a subcommands=(\n");
    FOR_EACH (const Command *command, listed)
        text_printf(
            out, "    %s\n",
            escape_for_shell(arena, arena_printf(arena, "%s:%s", command->name, command->summary)));
    text_add(out, ")\n"
                  "if ((CURRENT == 2)); then\n"
                  "    _describe command subcommands\n"
                  "    return\n"
                  "fi\n"
                  "shift words\n"
                  "((CURRENT--))\n"
                  "case $words[1] in\n");
    FOR_EACH (const Command *command, listed) {
        text_printf(out, "%s)\n    _arguments -S '--help[Show the help]'", command->name);
        FOR_EACH (const Flag *flag, command_flags(arena, command))
            text_printf(out, " \\\n        %s", zsh_specification(arena, flag));
        text_add(out, " \\\n        '*:file:_files' ;;\n");
    }
    text_add(out, "esac\n");
}

static int generate(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    (void)trailing;
    const char *product = operands.count == 1 ? operands.items[0] : "";
    Text text = text_new(arena);
    if (string_equal(product, "man"))
        manual_page(&text, commands_listed(arena));
    else if (string_equal(product, "bash"))
        bash_completion(&text, commands_listed(arena));
    else if (string_equal(product, "zsh"))
        zsh_completion(&text, commands_listed(arena));
    else
        return error_misused(error, "generate takes man, bash or zsh");
    return console_print(text.bytes, error);
}

const Command generate_command = {
    .name = "generate",
    .synopsis = "man|bash|zsh",
    .description = "Prints the manual page or a shell's completions, for Spinney's own packaging.",
    .example = "spinney generate man",
    .main = generate,
};
