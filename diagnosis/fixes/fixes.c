#include "diagnosis/fixes/fixes.h"

#include "bazel/names/label.h"
#include "diagnosis/access.h"
#include "diagnosis/fixes/edits.h"
#include "diagnosis/fixes/failure.h"
#include "diagnosis/fixes/globs.h"
#include "diagnosis/fixes/modules.h"
#include "diagnosis/fixes/wanted.h"
#include "diagnosis/knowledge/names.h"

typedef struct {
    Arena *arena;
    DiagnosisBuilder *builder;
    TargetGraph graph;
    const BazelTarget *target; /* NULL if Bazel said nothing of it */
    NeededFile *files;
    size_t file_count;
    Table needed; /* their short paths */
    Table globs;  /* from a listed folder to its FolderGlob */
} Advisor;

static const char *advice_in_words(Arena *arena, const Finding *finding)
{
    if (exec_path_within_configuration(finding->path))
        return arena_printf(arena, "depend on the target that generates %s", finding->path);
    if (*finding->tool)
        return arena_printf(arena, "add %s to the runfiles of %s", finding->path,
                            exec_path_within_configuration(finding->tool) ?: finding->tool);
    return arena_printf(arena, "declare %s as an input", finding->path);
}

/* The first candidate is the fix. Only one that is in no doubt becomes the finding's edits. */
static void set_fix(Arena *arena, Finding *finding, const Candidates *candidates)
{
    const char *doubt = finding->guess ? "the action may want another file" : NULL;
    /* A finding from discovery comes with a fix that was made without facts. */
    finding->n_edits = 0;
    finding->candidates = NULL;
    finding->n_candidates = 0;
    finding->fix = candidates->instead ?: advice_in_words(arena, finding);
    if (candidates->count) {
        const Candidate *best = &candidates->items[0];
        finding->fix = strings_joined(arena, edit_commands(arena, best->edits), "; ");
        doubt = best->doubt ?: doubt;
        if (!doubt) {
            finding->edits = best->edits.items;
            finding->n_edits = best->edits.count;
        }
        if (!doubt && best->entry) {
            finding->dependent = best->rule->label;
            finding->dependency = best->entry->label;
        }
    }
    if (doubt && !candidates->instead)
        finding->fix = arena_printf(arena, "%s  # a guess: %s", finding->fix, doubt);

    FOR_EACH (const Candidate *candidate, *candidates) {
        const char *lines = candidate_lines(arena, candidate);
        if (!FIELD_HAS(finding, candidates, lines))
            FIELD_ADD(arena, finding, candidates, lines);
    }
}

static const char *usual_attribute(const Finding *finding, bool is_genrule)
{
    if (finding->need == FINDING__NEED__SOURCE)
        return "srcs";
    return finding->need == FINDING__NEED__DATA && !is_genrule ? "data" : "tools";
}

/*
 * Where Bazel was not asked, there is only the file's own label to go by. An action may have very
 * many findings, so only what the finding keeps is left in `arena`.
 */
static void set_fix_without_facts(Arena *arena, Arena *scratch, Finding *finding)
{
    const char *label = label_normalize(scratch, finding->label);
    const char *file = label_normalize(scratch, finding->file_label);
    Candidate candidate = {0};
    Candidates candidates = {.items = &candidate};
    if (*file && !*finding->tool && edit_can_change(scratch, label) &&
        edit_can_name(scratch, file)) {
        const char *package = label_package(scratch, label);
        bool is_own = string_equal(label_package(scratch, file), package);
        bool is_genrule = string_equal(finding->mnemonic, "Genrule");
        if (!is_own)
            candidate.doubt = "its package must export it, or have a target for it";
        else if (!is_genrule && finding->need != FINDING__NEED__DATA)
            candidate.doubt = "the attribute may be another";
        const char *written = is_own ? label_relative(scratch, file, package, true) : file;
        strings_add(scratch, &candidate.edits,
                    edit_line(scratch, "add", usual_attribute(finding, is_genrule),
                              &(Strings){&written, 1}, label));
        candidates.count = 1;
    }
    set_fix(scratch, finding, &candidates);
    finding->fix = arena_string(arena, finding->fix);
    const char **line = candidates.count ? ARENA_NEW(arena, const char *) : NULL;
    if (line)
        *line = arena_string(arena, candidate.edits.items[0]);
    finding->edits = finding->candidates = line;
}

static NeededFile *add_file(Advisor *advisor, Finding *finding)
{
    NeededFile file = {
        .finding = finding,
        .path = exec_path_within_configuration(finding->path) ?: finding->path,
    };
    table_add(advisor->arena, &advisor->needed, file.path);
    ARENA_PUSH(advisor->arena, advisor->files, advisor->file_count, file);
    return &advisor->files[advisor->file_count - 1];
}

/* A package's name fits all its files, also one that the sources show only others to import. */
static bool is_imported_only_by_others(const Advisor *advisor, const Wanted *wanted,
                                       const char *path)
{
    const char *stem = name_stem(advisor->arena, path_name(path));
    if (!*wanted->referrer || string_ends_with(wanted->name, stem))
        return false;
    const SearchedFiles *users = table_get(&advisor->graph.index->words, stem);
    for (size_t i = 0; users && i < users->count; i++)
        if (string_equal(label_path(advisor->arena, users->items[i]->label), wanted->referrer))
            return false;
    return users != NULL;
}

/* If the command's output names the file as a module, it also tells who imports it. */
static void link_to_wanted(Advisor *advisor, const NeededFile *file)
{
    const Diagnosis *diagnosis = advisor->builder->diagnosis;
    FOR_EACH_OF (const Wanted *wanted, diagnosis, wanted) {
        if (wanted->kind == WANTED__KIND__MODULE &&
            module_may_be(advisor->arena, &advisor->graph.kinds, wanted, file->path) &&
            !is_imported_only_by_others(advisor, wanted, file->path)) {
            file->finding->wanted = wanted->name;
            file->finding->referrer = wanted->referrer;
            return;
        }
    }
}

static void rank_for_file(Advisor *advisor, NeededFile *file)
{
    TargetGraph *graph = &advisor->graph;
    Supply *supply = ARENA_NEW(advisor->arena, Supply);
    *supply = (Supply){
        .path = file->path,
        .label = label_normalize(advisor->arena, file->finding->file_label),
        .library = module_target_of(graph, advisor->target, file->path),
    };
    /* Some rules copy their sources beside their outputs. */
    const BazelTarget *source = table_get(&graph->index->source_files, file->path);
    if (!*supply->label && source)
        supply->label = source->label;
    file->candidates = ranking_for(graph, file->finding, &(Supplies){.items = supply, .count = 1},
                                   &advisor->needed);
}

static void note_glob(Advisor *advisor, const char *folder)
{
    if (!*folder || table_find(&advisor->globs, folder))
        return;
    FolderGlob *glob = ARENA_NEW(advisor->arena, FolderGlob);
    *glob = glob_for_folder(&advisor->graph, advisor->target, folder, &advisor->needed);
    table_put(advisor->arena, &advisor->globs, folder, glob);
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
static void prefer_glob(Advisor *advisor, NeededFile *file)
{
    const Candidate *best = file->candidates.count ? &file->candidates.items[0] : NULL;
    for (size_t i = 0; best && !best->entry && i < advisor->globs.count; i++) {
        const FolderGlob *glob = advisor->globs.entries[i].value;
        if (!table_find(&glob->files, file->path))
            continue;
        Candidate candidate = candidate_for_glob(&advisor->graph, best->rule, best->attribute,
                                                 advisor->globs.entries[i].key, &glob->patterns);
        candidate.doubt = candidate.doubt ?: best->doubt;
        if (candidate.edits.count &&
            !candidate_is_refused(&advisor->graph, &candidate, file->finding))
            put_first(advisor->arena, &file->candidates, candidate);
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

/* Whether the best fix of `other` would also mend `file`, and is not the same fix. */
static bool is_covered_by(Advisor *advisor, const NeededFile *file, const NeededFile *other)
{
    if (!other->candidates.count || other->finding->guess)
        return false;
    if (*file->finding->wanted && !*other->finding->wanted) /* what is named is nearer the cause */
        return false;
    const Candidate *cover = &other->candidates.items[0];
    const Candidate *own = file->candidates.count ? &file->candidates.items[0] : NULL;
    if (own && own->entry == cover->entry && own->rule == cover->rule)
        return false;
    if (own && own->passes_on_its_closure && cover->passes_on_its_closure &&
        graph_reaches(&advisor->graph, cover->entry, own->entry))
        return true;
    if (cover->entry == graph_generator(&advisor->graph, other->path) &&
        was_reached_through(advisor->builder->record, file->path, other->path))
        return true;
    return ranking_brings_along(&advisor->graph, cover, file->path);
}

/* One missing library shows as all the files that it and its own libraries have. */
static void share_fixes(Advisor *advisor)
{
    Arena *arena = advisor->arena;
    Table leaders = {0}; /* one file for each library, those that the output names first */
    for (int named = 1; named >= 0; named--) {
        FOR_EACH_IN (NeededFile *file, advisor->files, advisor->file_count) {
            const BazelTarget *entry =
                file->candidates.count ? file->candidates.items->entry : NULL;
            if (!entry || named != (*file->finding->wanted != '\0'))
                continue;
            TableEntry *leader = table_insert(arena, &leaders, entry->label, NULL);
            leader->value = leader->value ?: file;
        }
    }

    FOR_EACH_IN (NeededFile *file, advisor->files, advisor->file_count) {
        const NeededFile *cover = NULL;
        FOR_EACH_ENTRY (entry, &leaders) {
            const NeededFile *leader = entry->value;
            if (is_covered_by(advisor, file, leader) &&
                (!cover || is_covered_by(advisor, cover, leader)))
                cover = leader;
        }
        Candidates shared = file->candidates;
        if (cover)
            put_first(arena, &shared, cover->candidates.items[0]);
        set_fix(arena, file->finding, &shared);
    }
}

static void advise_with_facts(Advisor *advisor)
{
    const Diagnosis *diagnosis = advisor->builder->diagnosis;
    NeededFile named = failure_explain(advisor->builder, &advisor->graph, advisor->target);
    FOR_EACH_OF (Finding *finding, diagnosis, findings) {
        finding->build_file = advisor->target->build_file;
        finding->build_line = advisor->target->build_line;
        NeededFile known = finding == named.finding
                               ? named
                               : failure_replace_host(&advisor->graph, advisor->target, finding);
        if (known.finding)
            *add_file(advisor, finding) = known;
        else if (finding->need != FINDING__NEED__NONE)
            link_to_wanted(advisor, add_file(advisor, finding));
    }
    FOR_EACH_IN (const NeededFile *file, advisor->files, advisor->file_count)
        note_glob(advisor, file->finding->listed_folder);
    FOR_EACH_IN (NeededFile *file, advisor->files, advisor->file_count) {
        if (file->candidates.count || file->candidates.instead)
            continue;
        rank_for_file(advisor, file);
        prefer_glob(advisor, file);
    }
    share_fixes(advisor);
}

static void advise_without_facts(Arena *arena, const Diagnosis *diagnosis)
{
    FOR_EACH_OF (Finding *finding, diagnosis, findings) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        if (finding->need != FINDING__NEED__NONE)
            set_fix_without_facts(arena, &scratch, finding);
    }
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
    Advisor advisor = {
        .arena = arena, .builder = builder, .graph = {.arena = arena, .index = facts}};
    if (facts)
        advisor.target = graph_target(&advisor.graph, label_normalize(arena, diagnosis->label));
    if (failed || uses_host_files(diagnosis) || (advisor.target && diagnosis->n_findings))
        advisor.graph.kinds = knowledge_rule_kinds(arena, rules);
    if (failed)
        wanted_gather(builder, &advisor.graph.kinds);
    wanted_note_host_users(builder, &advisor.graph.kinds);
    globs_note_listings(builder);

    if (advisor.target)
        advise_with_facts(&advisor);
    else
        advise_without_facts(arena, diagnosis);
}
