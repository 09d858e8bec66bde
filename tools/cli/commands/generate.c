#include "tools/cli/command.h"
#include "tools/cli/console.h"
#include "tools/cli/manual.h"

static const struct {
    const char *name;
    void (*write)(Text *out, const Command *const *listed);
} products[] = {
    {"man", manual_page},
    {"bash", manual_bash_completion},
    {"zsh", manual_zsh_completion},
};

static int generate(const Invocation *invocation, Error *error)
{
    for (size_t i = 0; invocation->operands.count == 1 && i < COUNT_OF(products); i++) {
        if (string_equal(invocation->operands.items[0], products[i].name)) {
            Text text = text_new(invocation->arena);
            products[i].write(&text, invocation->listed);
            return console_print(&text, error);
        }
    }
    return command_misused(invocation, error, "generate takes man, bash or zsh");
}

const Command generate_command = {
    .name = "generate",
    .synopsis = "man|bash|zsh",
    .description = "Prints the manual page or a shell's completions, for Spinney's own packaging.",
    .example = "spinney generate man",
    .failure_status = STATUS_TROUBLE,
    .main = generate,
};
