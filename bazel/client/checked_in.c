#include "bazel/client/checked_in.h"

#include <ctype.h>
#include <fcntl.h>
#include <nettle/sha2.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/client/agent.h"

#define HELPER "bin/spinney"
#define HELPER_URL "share/spinney/helper.url" /* for tools/strategy/Download.java */
#define LOADS_AGENT "-javaagent:"
#define WORD_ENDS " \t\r\n'\"#"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LARGEST_FILE = 256 << 20
};

/* Many repositories ignore bin/ and *.jar, convert line ends, or keep their jars in Git LFS. */
#define GIT_IGNORE "# `spinney init` writes this folder, and all of it belongs in Git.\n!*\n"
#define GIT_ATTRIBUTES "* -text\n# Bazel cannot start without the jar itself.\n*.jar -filter\n"

/* Where the path of Spinney's agent lies in a line, with its argument. NULL if it has none. */
static const char *find_agent(const char *line, const char **end)
{
    const char *path = strstr(line, LOADS_AGENT);
    const char *name = path ? strstr(path, "/spinney.jar") : NULL;
    if (!name || memchr(line, '#', name - line))
        return NULL;
    for (const char *next; (next = strstr(path + 1, LOADS_AGENT)) && next < name;)
        path = next;
    *end = name + strlen("/spinney.jar");
    if (**end == '=')
        *end += strcspn(*end, WORD_ENDS);
    return strchr(WORD_ENDS, **end) ? path + strlen(LOADS_AGENT) : NULL;
}

static bool replace_agent(const char *at, const char *stop, const char *agent, Text *out)
{
    bool replaced = false;
    while (at < stop) {
        const char *line_end = memchr(at, '\n', stop - at);
        size_t length = (line_end ? line_end + 1 : stop) - at;
        const char *line = arena_bytes(out->arena, at, length);
        const char *end = NULL, *path = find_agent(line, &end);
        const char *rest = path ? end : line;
        if (path) {
            text_add_bytes(out, line, path - line);
            text_add(out, agent);
            replaced = true;
        }
        text_add_bytes(out, rest, line + length - rest);
        at += length;
    }
    return replaced;
}

bool checked_in_edit_rc(const Text *old, const char *agent, Text *out)
{
    const char *start = string_after(old->bytes, BYTE_ORDER_MARK) ?: old->bytes;
    Text body = text_new(out->arena);
    bool replaced = replace_agent(start, old->bytes + old->length, agent, &body);
    const char *eol = strstr(start, "\r\n") ? "\r\n" : "\n";
    if (!replaced) {
        text_printf(out, "# Spinney traces each action. To upgrade it, run `spinney init`.%s", eol);
        text_printf(out, "startup --host_jvm_args=" LOADS_AGENT "%s%s", agent, eol);
        text_printf(out, "build --spinney --spinney_backend=auto%s%s", eol, *start ? eol : "");
    }
    text_add_bytes(out, body.bytes, body.length);
    return replaced;
}

static int check_url(const char *url, Error *error)
{
    const char *rest = string_after(url, "https://") ?: string_after(url, "http://");
    rest = rest ?: string_after(url, "file://");
    bool plain = rest && *rest;
    for (const char *at = url; *at; at++)
        plain = plain && isgraph((unsigned char)*at) && !strchr("\"<>\\^`{|}", *at);
    if (!plain)
        return error_set(
            error, EINVAL,
            "--url takes an https, http or file URL, with %%XX for a space or the like");
    if (memchr(rest, '@', strcspn(rest, "/")))
        return error_set(error, EINVAL, "--url is checked in, so it must not hold a password");
    return 0;
}

static const char *sha256_of(Arena *arena, const char *bytes, size_t length)
{
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&hash);
    sha256_update(&hash, length, (const uint8_t *)bytes);
    sha256_digest(&hash, sizeof(digest), digest);
    return string_hex(arena, digest, sizeof(digest));
}

/* `source` is the line for helper.url, or empty for a helper that is copied in. */
static int put_helper(Arena *arena, const char *folder, const Text *program, const char *source,
                      Error *error)
{
    const char *helper = path_join(arena, folder, HELPER);
    const char *url_file = path_join(arena, folder, HELPER_URL);
    if (*source) {
        if (file_write_string(arena, url_file, source, error) < 0)
            return -1;
        return unlink(helper) < 0 && errno != ENOENT ? error_errno(error, "remove %s", helper) : 0;
    }
    if (file_write_atomically(arena, helper, program->bytes, program->length, error) < 0)
        return -1;
    if (chmod(helper, 0755) < 0)
        return error_errno(error, "make %s executable", helper);
    return folder_remove_path(arena, url_file, error);
}

/* Refuses a folder of the team's own, whose files ours would replace or hide among. */
static int check_folder(Arena *arena, const char *folder, Error *error)
{
    Strings names = {0};
    if (folder_list(arena, AT_FDCWD, folder, &names, error) < 0)
        return error->code == ENOENT ? 0 : -1;
    const char *note = file_text(arena, path_join(arena, folder, ".gitignore")) ?: "";
    if (!names.count || file_exists_in(arena, folder, AGENT_JAR) || strstr(note, "`spinney init`"))
        return 0;
    return error_set(error, EEXIST, "%s is not empty, and `spinney init` did not make it; move it",
                     folder);
}

int checked_in_write(Arena *arena, const char *workspace, const char *url, CheckedIn *out,
                     Error *error)
{
    const char *folder = path_join(arena, workspace, CHECKED_IN_FOLDER);
    const char *rc_path = path_join(arena, workspace, ".bazelrc");
    const char *own_jar = agent_find_jar(arena, error);
    Text jar, program, old_rc = text_new(arena), rc = text_new(arena);
    if (!own_jar || (url && check_url(url, error) < 0) || check_folder(arena, folder, error) < 0 ||
        file_read(arena, own_jar, LARGEST_FILE, &jar, error) < 0 ||
        file_read(arena, "/proc/self/exe", LARGEST_FILE, &program, error) < 0 ||
        (file_read(arena, rc_path, LARGEST_FILE, &old_rc, error) < 0 && error->code != ENOENT))
        return -1;

    out->helper_sha256 = sha256_of(arena, program.bytes, program.length);
    const char *source = url ? arena_printf(arena, "%s %s\n", out->helper_sha256, url) : "";
    const char *attributes = path_join(arena, folder, ".gitattributes");
    const char *jar_path = path_join(arena, folder, AGENT_JAR);
    if (file_write_string(arena, path_join(arena, folder, ".gitignore"), GIT_IGNORE, error) < 0 ||
        file_write_string(arena, attributes, GIT_ATTRIBUTES, error) < 0 ||
        file_write_atomically(arena, jar_path, jar.bytes, jar.length, error) < 0 ||
        put_helper(arena, folder, &program, source, error) < 0)
        return -1;

    /*
     * The agent ignores its argument. But Bazel restarts a server whose startup options have
     * changed, so after a pull no server goes on with the old agent.
     */
    text_printf(&jar, "%s%s", out->helper_sha256, source);
    const char *agent = arena_printf(arena, CHECKED_IN_FOLDER "/" AGENT_JAR "=%.12s",
                                     sha256_of(arena, jar.bytes, jar.length));
    out->upgraded = checked_in_edit_rc(&old_rc, agent, &rc);
    return file_write_atomically(arena, rc_path, rc.bytes, rc.length, error);
}
