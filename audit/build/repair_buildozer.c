/* Runs buildozer on copies of BUILD files, so that it never writes in the workspace itself. */
#include <sys/stat.h>

#include "audit/build/repair_rounds.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/program.h"
#include "bazel/client/workspace.h"
#include "bazel/names/label.h"
#include "diagnosis/fixes/edits.h"
#include "proto/codec/message.h"

enum {
    LARGEST_BUILD_FILE = 64 << 20,
    BUILDOZER_REFUSED = 2,
    BUILDOZER_CHANGED_NOTHING = 3,
};

typedef struct {
    Arena *arena;
    const char *workspace;
    const char *copy; /* the root of the copies */
    Table changes;    /* from the path of a copy to its BuildFileChange */
    Table originals;  /* the set of their real paths */
} Preview;

int buildozer_check(Arena *arena, Error *error)
{
    const char *const words[] = {"buildozer", "-version", NULL};
    Text version;
    int status = program_capture(arena, &(Program){.argv = words, .quiet = true}, &version, error);
    if (status == 0)
        return 0;
    return error_set(error, ENOENT,
                     "--fix needs buildozer, which %s. Get it with `npm install -g "
                     "@bazel/buildozer` or `go install "
                     "github.com/bazelbuild/buildtools/buildozer@latest`. Nothing was changed",
                     status < 0 ? "is not on PATH" : "is on PATH but does not run");
}

/* Returns as buildozer_preview does. */
static int copy_build_file(Preview *preview, const char *target, Error *error)
{
    Arena *arena = preview->arena;
    Label label;
    if (!label_parse(arena, target, &label) || *label.repository)
        return 0;
    const char *package = path_join(arena, preview->workspace, label.package);
    const char *name = workspace_build_file(arena, package);
    if (!name)
        return 0;
    const char *copy = path_join(arena, path_join(arena, preview->copy, label.package), name);
    if (table_find(&preview->changes, copy))
        return 1;

    /* A link may lead out of the workspace, or to a file that is another package's too. */
    const char *real = path_resolve(arena, path_join(arena, package, name));
    struct stat status;
    if (!path_beneath(real, preview->workspace) || !table_add(arena, &preview->originals, real) ||
        stat(real, &status) < 0 || !(status.st_mode & S_IWUSR))
        return 0;
    Text text;
    if (file_read(arena, real, LARGEST_BUILD_FILE, &text, error) < 0 ||
        file_write_atomically(arena, copy, text.bytes, text.length, error) < 0)
        return -1;
    BuildFileChange *change = message_new(arena, &build_file_change__descriptor);
    change->path = real;
    change->checked = text_as_data(text);
    table_put(arena, &preview->changes, copy, change);
    return 1;
}

/* Returns buildozer's status, or -1. */
static int run_buildozer(const Preview *preview, const char *folder, Strings edits, Error *error)
{
    Arena *arena = preview->arena;
    const char *commands = path_join(arena, folder, "commands");
    const char *lines = arena_printf(arena, "%s\n", strings_join(arena, edits, "\n"));
    if (file_write_string(arena, path_join(arena, preview->copy, "WORKSPACE"), "", error) < 0 ||
        file_write_string(arena, commands, lines, error) < 0)
        return -1;
    const char *const words[] = {"buildozer", "-root_dir", preview->copy, "-f", commands, NULL};
    Program buildozer = {.argv = words, .directory = preview->copy, .quiet = true};
    Text output;
    return program_capture(arena, &buildozer, &output, error);
}

/* Buildozer ends every line with LF alone, which would show as a change to the whole file. */
static Text with_line_ends_of(Arena *arena, const ProtobufCBinaryData *model, const Text *text)
{
    const uint8_t *end = memchr(model->data, '\n', model->len);
    if (!end || end == model->data || end[-1] != '\r')
        return *text;
    Text converted = text_new(arena);
    for (size_t i = 0; i < text->length; i++) {
        if (text->bytes[i] == '\n' && (i == 0 || text->bytes[i - 1] != '\r'))
            text_add_char(&converted, '\r');
        text_add_char(&converted, text->bytes[i]);
    }
    return converted;
}

int buildozer_preview(Arena *arena, const Audit *audit, Strings edits, RepairJournal **out,
                      Error *error)
{
    const char *folder = path_join(arena, audit->output_base, "spinney-fix.copies");
    Preview preview = {
        .arena = arena,
        .workspace = path_resolve(arena, audit->bazel.workspace),
        .copy = path_join(arena, folder, "workspace"),
    };
    if (folder_remove_path(arena, folder, error) < 0)
        return -1;
    FOR_EACH (const char *edit, edits) {
        int copied = copy_build_file(&preview, edit_target(edit), error);
        if (copied <= 0)
            return copied;
    }
    int status = run_buildozer(&preview, folder, edits, error);
    if (status == BUILDOZER_REFUSED || status == BUILDOZER_CHANGED_NOTHING)
        return 0;
    if (status != 0)
        return status < 0 ? -1 : error_set(error, 0, "buildozer failed with status %d", status);

    RepairJournal *journal = message_new(arena, &repair_journal__descriptor);
    FOR_EACH_ENTRY (entry, &preview.changes) {
        BuildFileChange *change = entry->value;
        Text text;
        if (file_read(arena, entry->key, LARGEST_BUILD_FILE, &text, error) < 0)
            return -1;
        change->on_trial = text_as_data(with_line_ends_of(arena, &change->checked, &text));
        FIELD_ADD(arena, journal, changes, change);
    }
    *out = journal;
    return 1;
}
