#include "diagnosis/fixes/fixes.h"

#include "diagnosis/access.h"
#include "diagnosis/fixes/candidate.h"
#include "diagnosis/fixes/edits.h"
#include "diagnosis/knowledge/names.h"

typedef LIST(NeededFile) NeededFiles;

static const Candidate *best_of(const NeededFile *file)
{
    return file->candidates.count ? file->candidates.items : NULL;
}

static const char *advice_in_words(Arena *arena, const Finding *finding)
{
    if (exec_path_within_configuration(finding->path))
        return arena_printf(arena, "depend on the target that generates %s", finding->path);
    if (*finding->tool)
        return arena_printf(arena, "add %s to the runfiles of %s", finding->path,
                            path_without_configuration(finding->tool));
    return arena_printf(arena, "declare %s as an input", finding->path);
}

/* The first candidate is the fix. Only one that is in no doubt becomes the finding's edits. */
static void set_fix(Arena *arena, Finding *finding, const Candidates *candidates)
{
    const char *doubt = finding->guess ? "the action may want another file" : NULL;
    /* A finding from discovery comes with a fix that was made without facts. */
    finding->n_edits = 0;
    FIELD_SET(finding, candidates, (Strings){0});
    finding->fix = candidates->instead ?: advice_in_words(arena, finding);
    if (candidates->count) {
        const Candidate *best = &candidates->items[0];
        finding->fix = strings_join(arena, edit_commands(arena, best->edits), "; ");
        doubt = best->doubt ?: doubt;
        if (!doubt)
            FIELD_SET(finding, edits, best->edits);
        if (!doubt && best->entry) {
            finding->dependent = best->rule->label;
            finding->dependency = best->entry->label;
        }
    }
    if (doubt && !candidates->instead)
        finding->fix = arena_printf(arena, "%s  # a guess: %s", finding->fix, doubt);

    FOR_EACH (const Candidate *candidate, *candidates) {
        const char *lines = strings_join(arena, candidate->edits, "\n");
        if (!FIELD_HAS(finding, candidates, lines))
            FIELD_ADD(arena, finding, candidates, lines);
    }
}

/* Where Bazel was not asked, this goes by the file's own label. It has one edit, or none. */
static Candidate candidate_by_label(Arena *arena, const Finding *finding)
{
    const char *label = label_normalize(arena, finding->label);
    const char *file = label_normalize(arena, finding->file_label);
    Candidate candidate = {0};
    if (!*file || *finding->tool || !edit_can_change(arena, label) || !edit_can_name(arena, file))
        return candidate;
    const char *package = label_package(arena, label);
    bool is_own = string_equal(label_package(arena, file), package);
    bool is_genrule = string_equal(finding->mnemonic, "Genrule");
    bool is_data = finding->need == FINDING__NEED__DATA;
    if (!is_own)
        candidate.doubt = "its package must export it, or have a target for it";
    else if (!is_genrule && !is_data)
        candidate.doubt = "the attribute may be another";
    const char *attribute = is_data && !is_genrule ? "data" : "tools";
    if (finding->need == FINDING__NEED__SOURCE)
        attribute = "srcs";
    const char *written = is_own ? label_relative(arena, file, package, true) : file;
    strings_add(arena, &candidate.edits,
                edit_line(arena, "add", attribute, STRINGS(written), label));
    return candidate;
}

/* An action may have very many findings, so only what the finding keeps is left in `arena`. */
static void set_fix_without_facts(Arena *arena, Finding *finding)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Candidate candidate = candidate_by_label(&scratch, finding);
    set_fix(&scratch, finding, &(Candidates){&candidate, .count = candidate.edits.count});
    finding->fix = arena_string(arena, finding->fix);
    const char **line = candidate.edits.count ? ARENA_NEW(arena, const char *) : NULL;
    if (line)
        *line = arena_string(arena, candidate.edits.items[0]);
    finding->edits = finding->candidates = line;
}

/* A package's name fits all its files, also one that the sources show only others to import. */
static bool is_imported_only_by_others(const TargetGraph *graph, const Wanted *wanted,
                                       const char *path)
{
    const char *stem = name_stem(graph->arena, path_name(path));
    if (!*wanted->referrer || string_ends_with(wanted->name, stem))
        return false;
    SearchedFiles users = graph_files_with(graph, stem);
    FOR_EACH (const SearchedFile *user, users)
        if (string_equal(label_path(graph->arena, user->label), wanted->referrer))
            return false;
    return users.count > 0;
}

/* If the command's output names the file as a module, it also tells who imports it. */
static NeededFile needed_by(const TargetGraph *graph, const Diagnosis *diagnosis, Finding *finding)
{
    const char *path = path_without_configuration(finding->path);
    FOR_EACH_OF (const Wanted *wanted, diagnosis, wanted) {
        if (wanted->kind == WANTED__KIND__MODULE &&
            module_may_be(graph->arena, &graph->kinds, wanted, path) &&
            !is_imported_only_by_others(graph, wanted, path)) {
            finding->wanted = wanted->name;
            finding->referrer = wanted->referrer;
            break;
        }
    }
    return (NeededFile){.finding = finding, .path = path};
}

static void rank_for_file(TargetGraph *graph, NeededFile *file)
{
    Supply *supply = ARENA_NEW(graph->arena, Supply);
    *supply = module_file_supply(graph, file->path);
    if (*file->finding->file_label)
        supply->label = label_normalize(graph->arena, file->finding->file_label);
    file->candidates = ranking_for(graph, file->finding, (Supplies){supply, .count = 1});
}

static void put_first(Arena *arena, Candidates *candidates, Candidate first)
{
    Candidates all = {0};
    LIST_ADD(arena, &all, first);
    FOR_EACH (const Candidate *candidate, *candidates)
        LIST_ADD(arena, &all, *candidate);
    *candidates = all;
}

/* A glob takes the place of the file by itself, but not that of a target that has the file. */
static void prefer_glob(TargetGraph *graph, const Table *globs, NeededFile *file)
{
    const Candidate *best = best_of(file);
    if (!best || best->entry)
        return;
    FOR_EACH_ENTRY (folder, globs) {
        const FolderGlob *glob = folder->value;
        if (!table_find(&glob->files, file->path))
            continue;
        Candidate draft = {.rank = RANK_DIRECT, .rule = best->rule, .attribute = best->attribute};
        Candidate candidate = candidate_for_glob(graph, draft, folder->key, glob->patterns);
        candidate.doubt = candidate.doubt ?: best->doubt;
        if (candidate.edits.count && !candidate_is_refused(graph, &candidate, file->finding))
            put_first(graph->arena, &file->candidates, candidate);
        return;
    }
}

/* Whether discovery reached a file only by the name of another, which is a link to it. */
static bool was_reached_through(const Record *record, const char *path, const char *link)
{
    const Trace *trace = record->discovery ? record->discovery->trace : NULL;
    bool was_reached = false;
    for (size_t i = 0; trace && i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        if (!access_read(access) || !path_ends_with(access_path(access), path))
            continue;
        if (!path_ends_with(access->requested, link))
            return false;
        was_reached = true;
    }
    return was_reached;
}

/* Whether the best fix of `other`, which must have one, is another that would also mend `file`. */
static bool is_covered_by(TargetGraph *graph, const Record *record, const NeededFile *file,
                          const NeededFile *other)
{
    const Candidate *own = best_of(file), *cover = best_of(other);
    if (other->finding->guess || (own && own->entry == cover->entry && own->rule == cover->rule))
        return false;
    if (*file->finding->wanted && !*other->finding->wanted) /* what is named is nearer the cause */
        return false;
    if (own && own->passes_on_its_closure && cover->passes_on_its_closure &&
        graph_reaches(graph, cover->entry, own->entry))
        return true;
    if (cover->entry == graph_generator(graph, other->path) &&
        was_reached_through(record, file->path, other->path))
        return true;
    return candidate_brings_along(graph, cover, file->path);
}

/* One missing library shows as all the files that it and its own libraries have. */
static void share_fixes(TargetGraph *graph, const Record *record, NeededFiles files)
{
    Table leaders = {0}; /* one file for each library, those that the output names first */
    for (int named = 1; named >= 0; named--) {
        FOR_EACH (const NeededFile *file, files) {
            const BazelTarget *entry = best_of(file) ? best_of(file)->entry : NULL;
            if (entry && named == (*file->finding->wanted != '\0') &&
                !table_find(&leaders, entry->label))
                table_put(graph->arena, &leaders, entry->label, file);
        }
    }

    FOR_EACH (const NeededFile *file, files) {
        const NeededFile *cover = NULL;
        FOR_EACH_ENTRY (leader, &leaders)
            if (is_covered_by(graph, record, file, leader->value) &&
                (!cover || is_covered_by(graph, record, cover, leader->value)))
                cover = leader->value;
        Candidates shared = file->candidates;
        if (cover)
            put_first(graph->arena, &shared, *best_of(cover));
        set_fix(graph->arena, file->finding, &shared);
    }
}

static void advise_with_facts(DiagnosisBuilder *builder, TargetGraph *graph)
{
    Arena *arena = graph->arena;
    NeededFile named = failure_explain(builder, graph);
    NeededFiles files = {0};
    FOR_EACH_OF (Finding *finding, builder->diagnosis, findings) {
        finding->build_file = graph->target->build_file;
        finding->build_line = graph->target->build_line;
        NeededFile file = finding == named.finding ? named : failure_replace_host(graph, finding);
        if (!file.finding && finding->need != FINDING__NEED__NONE)
            file = needed_by(graph, builder->diagnosis, finding);
        if (file.finding)
            LIST_ADD(arena, &files, file);
    }
    FOR_EACH (const NeededFile *file, files)
        table_add(arena, &graph->needed, path_without_configuration(file->finding->path));

    Table globs = {0}; /* from a listed folder to its FolderGlob */
    FOR_EACH (const NeededFile *file, files) {
        const char *folder = file->finding->listed_folder;
        if (*folder && !table_find(&globs, folder))
            table_put(arena, &globs, folder, glob_for_folder(graph, folder));
    }
    FOR_EACH (NeededFile *file, files) {
        if (file->candidates.count || file->candidates.instead)
            continue;
        rank_for_file(graph, file);
        prefer_glob(graph, &globs, file);
    }
    share_fixes(graph, builder->record, files);
}

static bool uses_host_files(const Diagnosis *diagnosis)
{
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (wanted_may_be_from_host(finding))
            return true;
    return false;
}

void fixes_advise(DiagnosisBuilder *builder, const FactIndex *facts, const Rules *rules)
{
    Arena *arena = builder->arena;
    Diagnosis *diagnosis = builder->diagnosis;
    bool failed = !record_succeeded(builder->record);
    TargetGraph graph = {.arena = arena, .index = facts};
    if (facts)
        graph.target = graph_target(&graph, label_normalize(arena, diagnosis->label));
    if (failed || uses_host_files(diagnosis) || (graph.target && diagnosis->n_findings))
        graph.kinds = knowledge_rule_kinds(arena, rules);
    if (failed)
        wanted_gather(builder, &graph.kinds);
    wanted_note_host_users(builder, &graph.kinds);
    globs_note_listings(builder);

    if (graph.target)
        advise_with_facts(builder, &graph);
    else
        FOR_EACH_OF (Finding *finding, diagnosis, findings)
            if (finding->need != FINDING__NEED__NONE)
                set_fix_without_facts(arena, finding);
}
