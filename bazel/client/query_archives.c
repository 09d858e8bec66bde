/* Finds wanted modules in the archives that rules import. */
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/path.h"
#include "bazel/client/query.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

enum {
    BLOCK = 64 << 10
};

static void free_reader(struct archive **reader)
{
    if (*reader)
        archive_read_free(*reader);
}

static void note_member(Arena *arena, const Table *members, const char *name, size_t length,
                        SearchedFile *file)
{
    const TableEntry *member = table_find_bytes(members, name, length);
    if (member && !FIELD_HAS(file, definitions, member->key))
        FIELD_ADD(arena, file, definitions, member->key);
}

/* "a/B.class" is the module "a/B", and part of the package "a". Returns whether it was read. */
static bool read_archive(Arena *arena, const char *path, const Table *members, SearchedFile *file)
{
    SCOPED_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    SCOPED(free_reader) struct archive *reader = archive_read_new();
    struct stat status;
    if (fd < 0 || !reader || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    archive_read_support_format_zip_seekable(reader);
    if (archive_read_open_fd(reader, fd, BLOCK) != ARCHIVE_OK)
        return false;
    struct archive_entry *entry;
    for (int result; (result = archive_read_next_header(reader, &entry)) == ARCHIVE_OK ||
                     result == ARCHIVE_WARN;) {
        const char *name = archive_entry_pathname(entry) ?: "";
        const char *last = path_name(name);
        const char *dot = strrchr(last, '.');
        if (!dot || last == name)
            continue;
        note_member(arena, members, name, dot - name, file);
        note_member(arena, members, name, last - 1 - name, file);
    }
    return true;
}

/* The rule's location shows where its repository lies. NULL for a file of another repository. */
static const char *locate(Arena *arena, const QueryRule *rule, const char *rule_label,
                          const char *file_label)
{
    Label owner, file;
    if (!label_parse(arena, rule_label, &owner) || !label_parse(arena, file_label, &file) ||
        !string_equal(owner.repository, file.repository))
        return NULL;
    const char *root = path_parent(arena, rule->location);
    for (const char *rest = owner.package; *rest; rest = path_parent(arena, rest))
        root = path_parent(arena, root);
    return path_join(arena, root, path_join(arena, file.package, file.name));
}

static void search_archive(const Asking *asking, const BazelTarget *rule, const char *label)
{
    Arena *arena = asking->arena;
    const QueryTarget *answer = table_get(&asking->answer, rule->label);
    const char *path = locate(arena, answer->rule, rule->label, label);
    SearchedFile *file = message_new(arena, &searched_file__descriptor);
    file->label = label;
    file->is_unread = !path || !read_archive(arena, path, &asking->questions->members, file);
    if (file->is_unread || file->n_definitions)
        FIELD_ADD(arena, asking->facts, searched_files, file);
}

void query_search_archives(const Asking *asking)
{
    Table seen = {0};
    FOR_EACH_OF (const BazelTarget *rule, asking->facts, targets)
        FOR_EACH_OF (const BazelAttribute *attribute, rule, values)
            if (table_find(&asking->questions->archive_attributes, attribute->name))
                FOR_EACH_OF (const char *label, attribute, values)
                    if (table_add(asking->arena, &seen, label))
                        search_archive(asking, rule, label);
}
