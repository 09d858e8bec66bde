/*
 * glibc's own versions of these load shared libraries, which on a worker may be of another C
 * library, or absent.
 */
#include <dlfcn.h>
#include <pwd.h>
#include <stdio.h>

struct passwd *__wrap_getpwuid(uid_t uid);
void *__wrap_dlopen(const char *path, int flags);

struct passwd *__wrap_getpwuid(uid_t uid)
{
    FILE *users = fopen("/etc/passwd", "re");
    if (!users)
        return NULL;
    struct passwd *user;
    while ((user = fgetpwent(users)) && (user->pw_uid != uid || !user->pw_dir))
        continue;
    fclose(users);
    return user;
}

void *__wrap_dlopen(const char *path, int flags)
{
    (void)path;
    (void)flags;
    return NULL;
}
