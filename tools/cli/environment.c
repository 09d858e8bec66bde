#include "tools/cli/environment.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

const char *environment_path(const char *name)
{
    const char *value = getenv(name);
    return value && *value == '/' ? value : NULL;
}

/* As Bazel finds it. A container often has no USER. */
static const char *user_name(void)
{
    const char *name = getenv("USER");
    if (name && *name)
        return name;
    const struct passwd *account = getpwuid(getuid());
    return account ? account->pw_name : NULL;
}

BazelUser environment_bazel_user(void)
{
    return (BazelUser){
        .name = user_name(),
        .home = environment_path("HOME"),
        .cache = environment_path("XDG_CACHE_HOME"),
    };
}
