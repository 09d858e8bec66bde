#include "bpf/trace/tree.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/path.h"
#include "bpf/trace/call.h"

enum {
    LEAST_PATIENCE = 2,
    /* Listing this many bytes of a folder costs about as much as one lookup. */
    BYTES_FOR_A_LOOKUP = 512,
};

static void plant_root(Tree *tree)
{
    tree->root = ARENA_NEW(tree->arena, Node);
    *tree->root = (Node){.type = ACCESS__TYPE__FOLDER, .backing = "/", .patience = LEAST_PATIENCE};
    tree->displaced = (Table){0};
    text_cut(&tree->trail, 0);
    tree->trail_end = tree->root;
}

void tree_start(Tree *tree, Arena *arena, int view, bool live)
{
    *tree = (Tree){.arena = arena, .view = view, .live = live, .path = text_new(arena)};
    tree->trail = text_new(arena);
    plant_root(tree);
}

static bool probe(Tree *tree, const char *backing, Node *node)
{
    struct stat status;
    char target[PATH_MAX];
    ssize_t length = 0;
    if (fstatat(tree->view, from_view(backing), &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (S_ISLNK(status.st_mode) &&
         (length = readlinkat(tree->view, from_view(backing), target, sizeof(target) - 1)) < 0)) {
        tree->error = errno;
        tree->troubled |= is_trouble(errno);
        return false;
    }
    target[length] = '\0';
    if (length && !(node->target && string_equal(node->target, target)))
        node->target = arena_string(tree->arena, target);
    /* Treat /proc/PID/root as a folder: no other path leads into that process's own mounts. */
    bool is_process_root = string_after(backing, "/proc/") && string_ends_with(backing, "/root");
    node->type = is_process_root ? ACCESS__TYPE__FOLDER : type_of_mode(status.st_mode);
    node->patience = LEAST_PATIENCE + status.st_size / BYTES_FOR_A_LOOKUP;
    return true;
}

/* One listing answers a compiler's thousands of misses in an include folder. */
static void list(Tree *tree, Node *folder)
{
    SCOPED_FD int fd = openat(tree->view, from_view(folder->backing),
                              O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[16 << 10];
    ssize_t length = -1;
    while (fd >= 0 && (length = getdents64(fd, entries, sizeof(entries))) > 0) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (void *)(entries + at);
            table_insert(tree->arena, &folder->children, entry->d_name, NULL);
            at += entry->d_reclen;
        }
    }
    folder->listed = length == 0;
}

static const char *backing_of_child(Tree *tree, const Node *folder, const char *name, size_t length)
{
    text_cut(&tree->path, 0);
    text_add(&tree->path, folder->backing[1] ? folder->backing : "");
    text_add_char(&tree->path, '/');
    text_add_bytes(&tree->path, name, length);
    return tree->path.bytes;
}

static Node *attach(Tree *tree, Node *folder, const char *name, size_t length, Node *node)
{
    TableEntry *entry = table_insert_bytes(tree->arena, &folder->children, name, length, NULL);
    if (entry->value)
        ((Node *)entry->value)->parent = NULL;
    node->parent = folder;
    node->name = entry->key;
    return entry->value = node;
}

static Node *copy_node(Tree *tree, Node model)
{
    return memcpy(ARENA_NEW(tree->arena, Node), &model, sizeof(model));
}

static bool listing_would_hold(const Tree *tree, const Node *folder)
{
    return !tree->live || (folder->own && !folder->changing && !folder->growing);
}

Node *tree_child(Tree *tree, Node *folder, const char *name, size_t length)
{
    const TableEntry *entry = table_find_bytes(&folder->children, name, length);
    Node *known = entry ? entry->value : NULL;
    tree->error = ENOENT;
    if (known)
        return !known->changing || probe(tree, known->backing, known) ? known : &tree->nothing;
    if (!folder->backing || (folder->listed && !entry))
        return &tree->nothing;

    const char *backing = backing_of_child(tree, folder, name, length);
    Node found = {.changing = folder->changing || (tree->live && string_equal(backing, "/proc"))};
    if (probe(tree, backing, &found)) {
        found.own = folder->own || (tree->own_folder && string_equal(backing, tree->own_folder));
        found.backing = arena_string(tree->arena, backing);
        return attach(tree, folder, name, length, copy_node(tree, found));
    }
    if (listing_would_hold(tree, folder) && folder->patience-- == 0)
        list(tree, folder);
    return &tree->nothing;
}

static void shorten_trail(Tree *tree)
{
    const char *slash = memrchr(tree->trail.bytes, '/', tree->trail.length);
    text_cut(&tree->trail, slash - tree->trail.bytes);
    tree->trail_end = tree->trail_end->parent;
}

/* Shortens the trail until `path` begins with it. Returns the rest of the path. */
static const char *rejoin_trail(Tree *tree, const char *path)
{
    const Text *trail = &tree->trail;
    size_t same = trail->length;
    if (strncmp(path, trail->bytes, same) != 0)
        same = path_common_length(path, trail->bytes);
    while (trail->length > same || (path[trail->length] && path[trail->length] != '/'))
        shorten_trail(tree);
    return path + trail->length;
}

/* `node` was found in `folder`. A folder that must be looked up anew each time is never skipped. */
static void extend_trail(Tree *tree, const Node *folder, Node *node)
{
    if (folder != tree->trail_end || node->type != ACCESS__TYPE__FOLDER || node->changing)
        return;
    text_add_char(&tree->trail, '/');
    text_add(&tree->trail, node->name);
    tree->trail_end = node;
}

/* With `insist`, what is absent is added: the action found it there, although it has gone since. */
static Node *descend(Tree *tree, const char *path, bool insist)
{
    if (*path != '/' || !path[1])
        return tree->root;
    path = rejoin_trail(tree, path);
    Node *node = tree->trail_end;
    while (*path == '/' && path[1]) {
        Node *folder = node;
        size_t length = strcspn(++path, "/");
        if (insist && folder->type == ACCESS__TYPE__UNKNOWN)
            folder->type = ACCESS__TYPE__FOLDER;
        node = tree_child(tree, folder, path, length);
        if (insist && node == &tree->nothing) {
            node = attach(tree, folder, path, length, ARENA_NEW(tree->arena, Node));
            if (folder->backing)
                node->backing =
                    arena_string(tree->arena, backing_of_child(tree, folder, path, length));
        }
        extend_trail(tree, folder, node);
        path += length;
    }
    return node;
}

Node *tree_find(Tree *tree, const char *path)
{
    return descend(tree, path, false);
}

int tree_open(const Tree *tree, const Node *node)
{
    if (node->type != ACCESS__TYPE__FILE || !node->backing)
        return -1;
    return openat(tree->view, from_view(node->backing),
                  O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

void tree_distrust(Tree *tree, const char *path)
{
    Node *node = tree_find(tree, path);
    if (node != &tree->nothing && node != tree->root) {
        if (node == tree->trail_end)
            shorten_trail(tree);
        node->changing = true;
        node->listed = false;
        node->children = (Table){0};
    }
}

void tree_expect(Tree *tree, const char *path)
{
    SCOPED_ARENA Arena scratch = arena_like(tree->arena);
    Node *folder = tree_find(tree, path_parent(&scratch, path));
    folder->listed = false;
    folder->growing = true;
}

/* Puts `node` at a path, and returns what was there. */
static Node *replace(Tree *tree, const char *path, Node *node)
{
    Node *old = descend(tree, path, true);
    if (old == tree->root)
        return node;
    if (old == tree->trail_end)
        shorten_trail(tree);
    if (old->backing)
        table_put(tree->arena, &tree->displaced, old->backing, old);
    attach(tree, old->parent, old->name, strlen(old->name), node);
    return old;
}

void tree_put(Tree *tree, const char *path, Access__Type type, const char *target)
{
    replace(tree, path, copy_node(tree, (Node){.type = type, .target = target}));
}

void tree_move(Tree *tree, const char *from, const char *to, bool exchange)
{
    if (path_beneath(to, from) || path_beneath(from, to))
        return;
    Node *other = replace(tree, to, replace(tree, from, ARENA_NEW(tree->arena, Node)));
    if (exchange)
        replace(tree, from, other);
}

/* NULL if it was removed, or a folder above it was. */
static const char *path_of(Tree *tree, const Node *node)
{
    if (node == tree->root)
        return "/";
    const char *folder = node->parent ? path_of(tree, node->parent) : NULL;
    return folder ? path_join(tree->arena, folder, node->name) : NULL;
}

static int compare_origins(const void *a, const void *b)
{
    return path_compare(((const TableEntry *)a)->key, ((const TableEntry *)b)->key);
}

void tree_rewind(Tree *tree, const char *(*staged_link)(void *, const char *), void *context)
{
    TableEntry *fates = tree->displaced.entries;
    size_t count = tree->displaced.count;
    if (!count)
        return;
    FOR_EACH_IN (TableEntry *fate, fates, count)
        fate->value = copy_node(tree, (Node){.backing = path_of(tree, fate->value)});
    qsort(fates, count, sizeof(*fates), compare_origins);

    plant_root(tree);
    FOR_EACH_IN (const TableEntry *fate, fates, count) {
        Node *original = fate->value;
        if (original->backing)
            probe(tree, original->backing, original);
        else if (staged_link && (original->target = staged_link(context, fate->key)))
            original->type = ACCESS__TYPE__LINK;
        replace(tree, fate->key, original);
    }
}
