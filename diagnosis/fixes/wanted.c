/* What a failed command says it lacks: the modules, symbols and files that its output names. */
#include <ctype.h>

#include "diagnosis/access.h"
#include "diagnosis/fixes/supply.h"
#include "diagnosis/knowledge/missing_modules.h"
#include "proto/codec/message.h"

enum {
    MOST_OF_A_KIND = 16,
    LONGEST_NAME = 512,
    /* How far from a complaint the file is named that gave rise to it. */
    NEARBY_LINES = 8,
};

typedef struct {
    Arena *arena;
    DiagnosisBuilder *builder;
    const RuleKinds *kinds;
    Mentions mentions;
    const char *main_name; /* of the main repository, in a runfiles folder */
    Table inputs;          /* short paths; filled when it is first needed */
    Table taken;
    size_t counts[WANTED__KIND__RESOURCE + 1];
} WantedSearch;

/* NULL if it is there already, or there are enough. */
static Wanted *add_wanted(WantedSearch *search, Wanted__Kind kind, const char *language,
                          const char *name)
{
    Arena *arena = search->arena;
    if (!*name || strlen(name) > LONGEST_NAME || search->counts[kind] == MOST_OF_A_KIND ||
        !table_add(arena, &search->taken, arena_printf(arena, "%d %s %s", kind, language, name)))
        return NULL;
    search->counts[kind]++;
    Wanted *wanted = message_new(arena, &wanted__descriptor);
    wanted->kind = kind;
    wanted->language = language;
    wanted->name = name;
    bool is_test = record_has_own_runfiles(search->builder->record);
    wanted->need = is_test ? FINDING__NEED__DATA : FINDING__NEED__SOURCE;
    FIELD_ADD(arena, search->builder->diagnosis, wanted, wanted);
    return wanted;
}

static void note_miss(WantedSearch *search, Wanted *wanted, const Access *access)
{
    wanted->seen = true;
    if (exec_path_within_runfiles(access->requested))
        wanted->need = FINDING__NEED__DATA;
    else if (access->operation == ACCESS__OPERATION__EXEC)
        wanted->need = FINDING__NEED__TOOL;
    if (!*wanted->tool)
        wanted->tool = fixes_tool_behind(search->builder, access);
}

/* Takes a word of the output for the referrer, if it is the path of an input. */
static bool take_referrer(WantedSearch *search, Wanted *wanted, const char *word)
{
    Arena *arena = search->arena;
    const Action *action = search->builder->record->action;
    if (!search->inputs.count)
        FOR_EACH_OF (const Input *input, action, inputs)
            table_add(arena, &search->inputs, short_path(arena, input->path, search->main_name));

    const char *exec_path = path_normalize(arena, word);
    if (*exec_path == '/')
        exec_path = layout_locate(&search->builder->layout, exec_path).name;
    const char *path = short_path(arena, exec_path, search->main_name);
    if (!table_find(&search->inputs, path))
        return false;
    wanted->referrer = path;
    const char *runfiles = strstr(exec_path, BAZEL_RUNFILES "/");
    if (runfiles && wanted->need != FINDING__NEED__DATA) {
        wanted->need = FINDING__NEED__DATA;
        wanted->tool = arena_bytes(arena, exec_path, runfiles - exec_path);
    }
    return true;
}

static bool find_referrer_on(WantedSearch *search, Wanted *wanted, const char *line)
{
    static const char separators[] = " \t\"'`():,";
    for (const char *at = line; *(at += strspn(at, separators));) {
        size_t length = strcspn(at, separators);
        const char *word = arena_bytes(search->arena, at, length);
        if (strchr(word, '.') && take_referrer(search, wanted, word))
            return true;
        at += length;
    }
    return false;
}

/* A compiler names the including file on the same line, a traceback above, and Node below. */
static void find_referrer(WantedSearch *search, Wanted *wanted, size_t line)
{
    Strings lines = search->mentions.lines;
    for (size_t back = 0; back <= NEARBY_LINES && back <= line; back++)
        if (find_referrer_on(search, wanted, lines.items[line - back]))
            return;
    for (size_t next = line + 1; next <= line + NEARBY_LINES && next < lines.count; next++)
        if (find_referrer_on(search, wanted, lines.items[next]))
            return;
}

static const char *identifier_before(const char *text, const char *end)
{
    while (end > text && (isalnum((unsigned char)end[-1]) || end[-1] == '_'))
        end--;
    return end;
}

/* "ns::Buffer::size" gives "Buffer::size", and "vtable for Buffer" gives "Buffer". */
static const char *symbol_name(Arena *arena, const char *symbol)
{
    const char *end = symbol + strlen(symbol);
    while (end > symbol && end[-1] == ' ')
        end--;
    const char *start = identifier_before(symbol, end);
    if (start < end && start - symbol > 2 && string_after(start - 2, "::"))
        start = identifier_before(symbol, start - 2);
    start += strspn(start, ":");
    return arena_bytes(arena, start, start < end ? end - start : 0);
}

static void add_module(WantedSearch *search, const RuleKind *kind, const Complaint *complaint,
                       const char *name)
{
    Wanted *wanted =
        *name == '/' ? NULL : add_wanted(search, WANTED__KIND__MODULE, kind->language, name);
    if (!wanted)
        return;
    /* In "cannot import name 'a' from 'b' (b.py)", the file is b's, and not the importer's. */
    bool skips_own_line = complaint->is_member && complaint->line > 0;
    find_referrer(search, wanted, skips_own_line ? complaint->line - 1 : complaint->line);

    /* The runfiles folder is an import root, so a name may start with the workspace's own. */
    const char *rest = string_after(name, search->main_name);
    if (rest && *rest && strchr(kind->module_separator, *rest) && kind->n_import_roots)
        add_module(search, kind, complaint, rest + 1);
}

static void match_lines(WantedSearch *search, const RuleKind *kind, Wanted__Kind what,
                        Strings expressions)
{
    FOR_EACH (const char *expression, expressions) {
        FOR_EACH (const Complaint *complaint,
                  complaints_matching(&search->mentions, kind, expression)) {
            const char *name = complaint->name;
            if (what == WANTED__KIND__MODULE)
                add_module(search, kind, complaint, name);
            else
                add_wanted(search, what, kind->language, symbol_name(search->arena, name));
        }
    }
}

static void find_lookup(WantedSearch *search, Wanted *wanted)
{
    const Trace *trace = search->builder->record->trace;
    const RuleKind *naming = module_naming(search->kinds, wanted->language);
    const char *last_part = path_name(module_path(search->arena, naming, wanted->name));
    for (size_t i = 0; i < trace->n_accesses && !wanted->seen; i++) {
        const Access *access = trace->accesses[i];
        if (!access_missed(access) || !strstr(access->requested, last_part))
            continue;
        /* A search path may have no folder in the sandbox, as for `#include <a.h>`. */
        const char *exec_path = layout_target(&search->builder->layout, access);
        const char *path =
            exec_path ? short_path(search->arena, exec_path, search->main_name) : access->requested;
        if (module_may_be(search->arena, search->kinds, wanted, path))
            note_miss(search, wanted, access);
    }
}

/* Files that it looked for in its sandbox, names in its output, and never found or made. */
static void find_files(WantedSearch *search)
{
    const Trace *trace = search->builder->record->trace;
    const Layout *layout = &search->builder->layout;
    Table existing = {0};
    FOR_EACH_OF (const Access *access, trace, accesses)
        if (!access->error)
            table_add(search->arena, &existing, path_name(access->requested));

    for (size_t i = trace->n_accesses; i-- > 0;) {
        const Access *access = trace->accesses[i];
        const char *exec_path = access_missed(access) ? layout_target(layout, access) : NULL;
        if (!exec_path || table_find(&existing, path_name(exec_path)) ||
            layout_is_output(layout, exec_path) ||
            !mentions_path(&search->mentions, access->requested))
            continue;
        const char *path = short_path(search->arena, exec_path, search->main_name);
        Wanted *wanted = add_wanted(search, WANTED__KIND__FILE, "", path);
        if (wanted)
            note_miss(search, wanted, access);
    }
}

/* A program that fails for want of a resource seldom says so, and never looks for it on disk. */
static void find_runtimes(WantedSearch *search, const RuleKind *kind)
{
    FOR_EACH_OF (const Process *process, search->builder->record->trace, processes) {
        const char *program = path_name(process->program);
        if (KNOWN_NAME(kind, runtimes, program))
            add_wanted(search, WANTED__KIND__RESOURCE, kind->language, program);
    }
}

void wanted_gather(DiagnosisBuilder *builder, const RuleKinds *kinds)
{
    Arena *arena = builder->arena;
    WantedSearch search = {
        .arena = arena,
        .builder = builder,
        .kinds = kinds,
        .mentions = mentions_of(arena, builder->record),
        .main_name = path_name(builder->record->action->exec_root),
    };

    FOR_EACH (const RuleKind *kind, *kinds)
        match_lines(&search, kind, WANTED__KIND__MODULE, STRINGS_OF(kind, missing_modules));
    FOR_EACH_OF (Wanted *wanted, builder->diagnosis, wanted)
        find_lookup(&search, wanted);
    find_files(&search);
    FOR_EACH (const RuleKind *kind, *kinds)
        match_lines(&search, kind, WANTED__KIND__SYMBOL, STRINGS_OF(kind, missing_symbols));
    FOR_EACH (const RuleKind *kind, *kinds)
        if (kind->n_runtimes && !search.counts[WANTED__KIND__MODULE])
            find_runtimes(&search, kind);
}

bool wanted_may_be_from_host(const Finding *finding)
{
    return finding->level != FINDING__LEVEL__NOTE &&
           (finding_is(finding, RULE_HOST_LIBRARY) || finding_is(finding, RULE_UNOWNED_HOST_READ) ||
            finding_is(finding, RULE_HOME_READ));
}

bool wanted_from_host(Arena *arena, const RuleKinds *kinds, const Finding *finding, Wanted *out)
{
    for (size_t i = 0; wanted_may_be_from_host(finding) && i < kinds->count; i++) {
        const RuleKind *kind = kinds->items[i];
        FOR_EACH_OF (const char *host_folder, kind, host_folders) {
            const char *folder = strstr(finding->path, host_folder);
            const char *name = folder ? string_after(folder + strlen(host_folder), "/") : NULL;
            if (!name || string_after(name, "__"))
                continue;
            wanted__init(out);
            out->kind = WANTED__KIND__MODULE;
            out->language = kind->language;
            out->name = arena_bytes(arena, name, strcspn(name, "./"));
            return *out->name != '\0';
        }
    }
    return false;
}

void wanted_note_host_users(DiagnosisBuilder *builder, const RuleKinds *kinds)
{
    Arena *arena = builder->arena;
    const Trace *trace = builder->record->trace;
    Table tools = {0}; /* by module */
    FOR_EACH_OF (Finding *finding, builder->diagnosis, findings) {
        Wanted wanted;
        if (!wanted_from_host(arena, kinds, finding, &wanted))
            continue;
        TableEntry *tool = table_insert(arena, &tools, wanted.name, NULL);
        const char *end = arena_printf(arena, "/%s", path_name(finding->path));
        for (size_t j = 0; !tool->value && j < trace->n_accesses; j++) {
            const Access *access = trace->accesses[j];
            if (access_found(access) && string_ends_with(access->requested, end) &&
                strstr(access->requested, wanted.name))
                tool->value = (void *)fixes_tool_running(builder, access->process);
        }
        finding->tool = tool->value ?: "";
    }
}
