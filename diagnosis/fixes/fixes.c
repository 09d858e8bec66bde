#include "diagnosis/fixes/fixes.h"

#include "base/escape.h"
#include "base/path.h"
#include "base/string_list.h"
#include "base/table.h"
#include "base/text.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/layout.h"

struct FactIndex {
    Table targets, files;
};

/* One finding's cure in the making. */
typedef struct {
    Arena *arena;
    Finding *finding;
    const char *label, *package; /* of the target that needs the file */
    const BazelTarget *target;   /* NULL if Bazel was not asked */
    const BazelFile *file;       /* the same */
    Strings commands, edits;
    const char *doubt; /* what makes it a guess */
} Cure;

const FactIndex *fixes_index(Arena *arena, const BazelFacts *facts)
{
    FactIndex *index = ARENA_NEW(arena, FactIndex);
    for (size_t i = 0; i < facts->n_targets; i++)
        table_insert(arena, &index->targets, facts->targets[i]->label, NULL)->value =
            facts->targets[i];
    for (size_t i = 0; i < facts->n_files; i++)
        table_insert(arena, &index->files, facts->files[i]->path, NULL)->value = facts->files[i];
    return index;
}

/* Buildozer splits a command at spaces, unless they are escaped. */
static const char *operand(Arena *arena, const char *word)
{
    Strings pieces = strings_split(arena, word, ' ');
    return strings_join(arena, pieces.items, pieces.count, "\\ ");
}

static void add_edit(Cure *cure, const char *command, const char *target)
{
    Arena *arena = cure->arena;
    strings_add(arena, &cure->commands,
                arena_printf(arena, "buildozer %s %s", escape_for_shell(arena, command),
                             escape_for_shell(arena, target)));
    strings_add(arena, &cure->edits, arena_printf(arena, "%s|%s", command, target));
}

static bool has_attribute(const Cure *cure, const char *name)
{
    return strings_contain(cure->target->attributes, cure->target->n_attributes, name);
}

static bool is_header(const char *path)
{
    static const char *const suffixes[] = {".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".H"};
    return string_ends_with_any(path, suffixes, COUNT_OF(suffixes));
}

/* The attribute for a file, or for a rule that does nothing but supply files. */
static const char *attribute_for_file(Cure *cure)
{
    const Finding *finding = cure->finding;
    bool genrule = string_equal(finding->mnemonic, "Genrule");
    const char *wanted = finding->need == FINDING__NEED__DATA && !genrule ? "data"
                         : finding->need == FINDING__NEED__SOURCE         ? "srcs"
                                                                          : "tools";
    if (!cure->target) {
        if (!genrule && finding->need != FINDING__NEED__DATA)
            cure->doubt = "the attribute may be another";
        return wanted;
    }
    if (is_header(finding->path) && string_equal(wanted, "srcs") && has_attribute(cure, "hdrs"))
        return "hdrs";
    const char *choices[] = {wanted, "srcs", "data", "deps"};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (has_attribute(cure, choices[i]))
            return choices[i];
    cure->doubt =
        arena_printf(cure->arena, "%s has no attribute of a usual name", cure->target->kind);
    return wanted;
}

static void depend_on(Cure *cure, const char *attribute, const char *label, bool is_file)
{
    Arena *arena = cure->arena;
    const char *target = cure->label;
    if (string_equal(label_package(arena, label), cure->package))
        label = is_file ? label_name(label) : label_name(label) - 1;
    if (cure->target && *cure->target->macro_name &&
        !string_equal(cure->target->macro_name, label_name(target))) {
        target = arena_printf(arena, "%s:%s", cure->package, cure->target->macro_name);
        cure->doubt = "a macro makes the target, and may not pass this on";
    }
    add_edit(cure, arena_printf(arena, "add %s %s", attribute, operand(arena, label)), target);
}

static bool is_visible(const Cure *cure, const BazelSupplier *supplier)
{
    return label_is_visible(cure->arena, supplier->label, supplier->visibility,
                            supplier->n_visibility, cure->package);
}

static void make_visible(Cure *cure, const BazelSupplier *supplier)
{
    if (is_visible(cure, supplier))
        return;
    if (*supplier->label == '@') {
        cure->doubt = "its repository must make it visible";
        return;
    }
    /* Setting a visibility overrides the package's default, which has to be kept. */
    Text command = text_new(cure->arena);
    text_printf(&command, "add visibility %s:__pkg__", cure->package);
    for (size_t i = 0; i < supplier->n_declared_visibility; i++)
        if (string_equal(supplier->declared_visibility[i], "//visibility:private"))
            add_edit(cure, "remove visibility //visibility:private", supplier->label);
        else
            text_printf(&command, " %s", supplier->declared_visibility[i]);
    add_edit(cure, command.bytes, supplier->label);
}

static bool is_library_for(const Cure *cure, const BazelSupplier *owner)
{
    size_t language = strcspn(owner->kind, "_") + 1;
    return string_ends_with(owner->kind, "_library") && has_attribute(cure, "deps") &&
           strncmp(owner->kind, cure->target->kind, language) == 0 &&
           !(is_header(cure->finding->path) && string_equal(owner->attribute, "srcs")) &&
           !string_equal(owner->attribute, "data") && !string_equal(owner->label, cure->label);
}

static bool is_group(const Cure *cure, const BazelSupplier *owner)
{
    return string_equal(owner->kind, "filegroup") && !string_equal(owner->label, cure->label) &&
           string_equal(owner->attribute, "srcs");
}

/* A visible owner if there is one, else the first that fits. */
static const BazelSupplier *choose_owner(const Cure *cure,
                                         bool (*fits)(const Cure *, const BazelSupplier *))
{
    const BazelSupplier *chosen = NULL;
    for (size_t i = 0; i < cure->file->n_owners; i++) {
        const BazelSupplier *owner = cure->file->owners[i];
        if (fits(cure, owner) &&
            (!chosen || (!is_visible(cure, chosen) && is_visible(cure, owner))))
            chosen = owner;
    }
    return chosen;
}

static void depend_on_supplier(Cure *cure, const char *attribute, const BazelSupplier *supplier)
{
    make_visible(cure, supplier);
    depend_on(cure, attribute, supplier->label, false);
}

/* Buildozer cannot write an exports_files, but it can make a filegroup. */
static void depend_on_new_group(Cure *cure, const char *file_label)
{
    Arena *arena = cure->arena;
    const char *package = label_package(arena, file_label);
    char *name = arena_printf(arena, "%s_file", label_name(file_label));
    for (char *at = name; (at = strpbrk(at, " ./"));)
        *at = '_';
    const char *group = arena_printf(arena, "%s:%s", package, name);
    add_edit(cure, arena_printf(arena, "new filegroup %s", name),
             arena_printf(arena, "%s:__pkg__", package));
    add_edit(cure, arena_printf(arena, "add srcs %s", operand(arena, label_name(file_label))),
             group);
    add_edit(cure, arena_printf(arena, "add visibility %s:__pkg__", cure->package), group);
    depend_on(cure, attribute_for_file(cure), group, false);
}

static void cure_with_facts(Cure *cure)
{
    const BazelFile *file = cure->file;
    const char *label = cure->finding->file_label;
    const BazelSupplier *library = choose_owner(cure, is_library_for);
    const BazelSupplier *group = choose_owner(cure, is_group);
    bool at_hand = string_equal(label_package(cure->arena, label), cure->package) ||
                   (file->target && is_visible(cure, file->target));
    if (library)
        depend_on_supplier(cure, "deps", library);
    else if (file->generator)
        depend_on_supplier(
            cure, is_library_for(cure, file->generator) ? "deps" : attribute_for_file(cure),
            file->generator);
    else if (*label && at_hand)
        depend_on(cure, attribute_for_file(cure), label, true);
    else if (group)
        depend_on_supplier(cure, attribute_for_file(cure), group);
    else if (*label == '/')
        depend_on_new_group(cure, label);
}

static void cure_by_guess(Cure *cure)
{
    const char *label = cure->finding->file_label;
    if (!*label)
        return;
    depend_on(cure, attribute_for_file(cure), label, true);
    if (!string_equal(label_package(cure->arena, label), cure->package))
        cure->doubt = "its package must export it, or have a target for it";
}

static const char *advice_in_words(const Cure *cure)
{
    const char *path = cure->finding->path;
    if (exec_path_within_configuration(path))
        return arena_printf(cure->arena, "depend on the target that generates %s", path);
    return arena_printf(cure->arena, "declare %s as an input", path);
}

/* Bazel has no labels with these, and a command file has no way to quote them. */
static bool can_be_edited(Arena *arena, const char *label)
{
    return !strpbrk(label, "|\\") && escape_for_display(arena, label) == label &&
           !strchr(label_name(label), ':');
}

void fixes_apply(Arena *arena, const FactIndex *facts, Finding *finding)
{
    if (!facts && finding->need == FINDING__NEED__NONE)
        return;
    Cure cure = {
        .arena = arena, .finding = finding, .label = label_normalize(arena, finding->label)};
    cure.target = facts ? table_get(&facts->targets, cure.label) : NULL;
    if (cure.target) {
        finding->build_file = cure.target->build_file;
        finding->build_line = cure.target->build_line;
        cure.file = table_get(&facts->files, finding->path);
    }
    if (finding->need == FINDING__NEED__NONE)
        return;

    cure.package = label_package(arena, cure.label);
    if (string_after(cure.label, "//") && can_be_edited(arena, cure.label) &&
        can_be_edited(arena, finding->file_label)) {
        if (cure.file)
            cure_with_facts(&cure);
        if (!cure.edits.count)
            cure_by_guess(&cure);
    }
    if (string_equal(finding->rule, "probable-missing-input"))
        cure.doubt = cure.doubt ?: "the action may want another file";
    const char *fix = cure.edits.count
                          ? strings_join(arena, cure.commands.items, cure.commands.count, "; ")
                          : advice_in_words(&cure);
    finding->fix = cure.doubt ? arena_printf(arena, "%s  # a guess: %s", fix, cure.doubt) : fix;
    finding->edits = cure.edits.items;
    finding->n_edits = cure.edits.count;
}
