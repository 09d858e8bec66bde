#include "tools/cli/policy_flags.h"

#define AT(member) offsetof(PolicyFlags, member)

const Flag policy_flags[] = {
    {"--profile", FLAG_STRING, AT(profile), "NAME",
     "bazel, sealed, hermetic, workspace-write, read-only, unconfined, or your own"},
    {"--policy", FLAG_STRING, AT(policy_file), "FILE",
     "Load this policy file after the usual ones"},
    {"--writable", FLAG_LIST, AT(writable), "PATH", "Let the command write here"},
    {"--readable", FLAG_LIST, AT(readable), "PATH", "Show this path, read-only"},
    {"--hide", FLAG_LIST, AT(hidden), "PATH", "Keep the command from opening this path"},
    {"--tmpfs", FLAG_LIST, AT(tmpfs), "PATH", "Cover this folder with an empty, writable one"},
    {"--bind", FLAG_LIST, AT(binds), "SOURCE[:TARGET]", "Show a host path at another place"},
    {"--toolchain-root", FLAG_LIST, AT(toolchain_roots), "PATH",
     "Show this folder, and expect reads of it"},
    {"--network", FLAG_CHOICE, AT(network), "shared|loopback|none",
     "The network, whatever the action's tags say"},
    {"--default-network", FLAG_CHOICE, AT(default_network), "shared|loopback|none",
     "The network, unless a tag says otherwise"},
    {"--stage", FLAG_CHOICE, AT(stage), "auto|symlink|files|cached-copy|copy",
     "Inputs as links (auto, symlink) or as real files"},
    {"--backend", FLAG_CHOICE, AT(backend), "namespaces|landlock",
     "landlock is weaker, for hosts without user namespaces"},
    {"--fake-hostname", FLAG_SWITCH, AT(fake_hostname), NULL, "Make the host name \"localhost\""},
    {"--fake-username", FLAG_SWITCH, AT(fake_username), NULL, "Run as the user \"nobody\""},
    {"--pseudoterminal", FLAG_SWITCH, AT(pseudoterminal), NULL, "Let the command make terminals"},
    {0},
};
