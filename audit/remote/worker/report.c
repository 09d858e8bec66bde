#include "audit/remote/worker/report.h"

#include <limits.h>
#include <pwd.h>
#include <sys/prctl.h>

#include "audit/arguments.h"
#include "audit/job/unsandboxed.h"
#include "audit/remote/worker/packages.h"
#include "base/caller.h"
#include "base/file.h"
#include "base/path.h"
#include "base/walk.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/survey/inspect.h"
#include "forest/collect.h"
#include "proto/codec/message.h"
#include "proto/store/frame.h"

enum {
    /* Some of them may be logs, which the client passes over. */
    MOST_EMBEDDED_IN_FOLDER = 8,
};

static void add_file(Arena *arena, RemoteTrace *report, const char *path)
{
    Table needed = {0};
    if (path_is_shared_library(path))
        needed_libraries(arena, path, &needed);
    bool handmade = host_file_is_handmade(arena, path);
    if (!handmade && !needed.count)
        return;
    RemoteFile *file = message_new(arena, &remote_file__descriptor);
    file->path = path;
    file->handmade = handmade;
    FIELD_SET(file, needed, table_sorted_keys(arena, &needed));
    FIELD_ADD(arena, report, files, file);
}

static void add_files(Arena *arena, RemoteTrace *report)
{
    Table seen = {0};
    FOR_EACH_OF (const Access *access, report->trace, accesses) {
        const char *path = access_path(access);
        if (access_read(access) && *path == '/' && !path_beneath(path, report->exec_root) &&
            !path_beneath(path, "/proc") && !path_beneath(path, "/dev") &&
            table_add(arena, &seen, path))
            add_file(arena, report, path);
    }
}

static void add_embedded_paths(Arena *arena, RemoteTrace *report, const Product *product)
{
    const PathScan scan = {.paths = &report->exec_root, .count = 1};
    size_t most = report->n_embedded_paths + MOST_EMBEDDED_IN_FOLDER;
    Strings members = product->type == PRODUCT__TYPE__FILE ? STRINGS("") : (Strings){0};
    if (product->type == PRODUCT__TYPE__FOLDER)
        members = walk_find(arena, product->path, DT_REG);
    for (size_t i = 0; i < members.count && report->n_embedded_paths < most; i++) {
        const char *file = path_join(arena, product->path, members.items[i]);
        uint64_t offset;
        if (path_scan_file(file, &scan, &offset) < 0)
            continue;
        EmbeddedPath *embedded = message_new(arena, &embedded_path__descriptor);
        embedded->output = file;
        embedded->offset = offset;
        FIELD_ADD(arena, report, embedded_paths, embedded);
    }
}

static void inspect_outputs(Arena *arena, RemoteTrace *report, const Strings *outputs)
{
    Action action = {.exec_root = report->exec_root};
    FOR_EACH (const char *path, *outputs) {
        Output *output = message_new(arena, &output__descriptor);
        output->path = path;
        FIELD_ADD(arena, &action, outputs, output);
    }
    Strings passing = {&report->exec_root, 1};
    collect_inspect(arena, &action, report->exec_root, &passing, report->outcome);
    collect_find_dangling(arena, &action, report->exec_root, report->outcome);
    size_t length = strlen(report->exec_root);
    if (report->outcome->exit_code != 0 || length <= 1 || length >= PATH_MAX)
        return;
    FOR_EACH_OF (const Product *product, report->outcome, products)
        add_embedded_paths(arena, report, product);
}

RemoteTrace *remote_report_make(Arena *arena, const TraceOnlyRun *run, const Strings *command,
                                const Strings *outputs)
{
    RemoteTrace *report = message_new(arena, &remote_trace__descriptor);
    ArgumentFilter filter = arguments_filter_for(arena, run->trace);
    arguments_allow(&filter, *command); /* Bazel has sent those anyway */
    report->trace = arguments_trim_trace(&filter, run->trace);
    report->outcome = run->outcome;
    report->start_unix_micros = run->start_unix_micros;
    report->run_micros = run->run_micros;
    report->exec_root = run->folder;
    const struct passwd *user = getpwuid(geteuid());
    if (user && *user->pw_dir == '/')
        report->home = path_resolve(arena, user->pw_dir);
    if (caller.temporary_folder)
        report->temporary_folder = path_resolve(arena, caller.temporary_folder);
    report->packages = remote_packages_stamp(arena);
    /* In a container that grants no new rights, tracing has taken none away. */
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1)
        report->privileged_program = unsandboxed_privileged_program(run->trace) ?: "";
    add_files(arena, report);
    inspect_outputs(arena, report, outputs);
    return report;
}

int remote_report_write(Arena *arena, const ProtobufCMessage *message, const char *path,
                        Error *error)
{
    ProtobufCBinaryData frame = evidence_encode(arena, message);
    if (!frame.len)
        return error_set(error, EFBIG, "%s would be too large", path);
    return file_write_atomically(arena, path, frame.data, frame.len, error);
}
