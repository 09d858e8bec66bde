#include "diagnosis/report/baseline.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>

#include "base/escape.h"
#include "base/file.h"
#include "diagnosis/stable.h"

#define HEADING "# Spinney baseline: TARGET MNEMONIC RULE PATH [expires=YYYY-MM-DD] [# REASON]"
#define BLANKS " \t\f\v"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LARGEST_BASELINE = 256 << 20
};

enum {
    WORD_LABEL,
    WORD_MNEMONIC,
    WORD_RULE,
    WORD_PATH,
    WORD_COUNT,
};

/* The length of the character at `at` if it may stand in a word as it is, else 0. */
static size_t plain_length(const char *at)
{
    uint32_t c = 0;
    size_t length = utf8_decode(at, strnlen(at, 4), &c);
    bool unseen = c <= ' ' || (c >= 0x7f && c <= 0xa0) || (c >= 0x2000 && c <= 0x200f) ||
                  (c >= 0x2028 && c <= 0x202f) || (c >= 0x205f && c <= 0x206f) || c == 0xfeff;
    return unseen || c == '%' ? 0 : length;
}

/* "-" is the empty word. Whatever could be misread is written as %XX. */
static void add_word(Text *out, const char *word)
{
    if (!*word)
        text_add_char(out, '-');
    if (*word == '#' || *word == '"' || string_equal(word, "-"))
        text_printf(out, "%%%02X", (unsigned char)*word++);
    while (*word) {
        size_t length = plain_length(word);
        if (length)
            text_add_bytes(out, word, length);
        else
            text_printf(out, "%%%02X", (unsigned char)*word);
        word += length ?: 1;
    }
}

static const char *read_word(Arena *arena, const char *word)
{
    if (string_equal(word, "-"))
        return "";
    Text bytes = text_new(arena);
    while (*word) {
        if (*word == '%' && isxdigit((unsigned char)word[1]) && isxdigit((unsigned char)word[2])) {
            const char digits[] = {word[1], word[2], '\0'};
            text_add_char(&bytes, (char)strtol(digits, NULL, 16));
            word += strlen("%XX");
        } else {
            text_add_char(&bytes, *word++);
        }
    }
    return bytes.bytes;
}

/* Entries that are read go through here too, so that any spelling of a repository matches. */
static const char *join_words(Arena *arena, const char *const words[WORD_COUNT])
{
    const char *stable[WORD_COUNT] = {
        [WORD_LABEL] = stable_label(arena, words[WORD_LABEL]),
        [WORD_MNEMONIC] = words[WORD_MNEMONIC],
        [WORD_RULE] = words[WORD_RULE],
        [WORD_PATH] = stable_path(arena, words[WORD_PATH]),
    };
    Text text = text_new(arena);
    for (int i = 0; i < WORD_COUNT; i++) {
        text_add(&text, i ? " " : "");
        add_word(&text, stable[i]);
    }
    return text.bytes;
}

const char *baseline_fingerprint(Arena *arena, const Finding *finding)
{
    const char *words[] = {finding->label, finding->mnemonic, finding->rule,
                           finding_stable_path(arena, finding)};
    return join_words(arena, words);
}

static BaselineEntry *find_or_add(Arena *arena, Baseline *baseline, const char *fingerprint,
                                  const char *label, const char *mnemonic, const char *rule)
{
    BaselineEntry *entry =
        table_obtain(arena, &baseline->entries, fingerprint, sizeof(BaselineEntry));
    if (!entry->label)
        *entry = (BaselineEntry){.label = label, .mnemonic = mnemonic, .rule = rule};
    return entry;
}

void baseline_add(Arena *arena, Baseline *baseline, const Finding *finding)
{
    find_or_add(arena, baseline, finding->fingerprint, finding->label, finding->mnemonic,
                finding->rule);
}

static bool is_date(const char *text)
{
    struct tm day = {0};
    char spelt[sizeof("YYYY-MM-DD")];
    /* timegm turns 30 February into a day of March, which is then spelt differently. */
    return strptime(text, "%Y-%m-%d", &day) && timegm(&day) != -1 &&
           strftime(spelt, sizeof(spelt), "%Y-%m-%d", &day) == sizeof(spelt) - 1 &&
           string_equal(spelt, text);
}

static bool is_utf8(const char *text)
{
    uint32_t c;
    for (size_t length; *text; text += length)
        if (!(length = utf8_decode(text, strnlen(text, 4), &c)))
            return false;
    return true;
}

/* Editors paste no-break spaces, and joining two files leaves a byte order mark in the middle. */
static void make_blanks_plain(char *text)
{
    char *to = text;
    for (const char *at = text; *at; to++) {
        const char *rest = string_after(at, NO_BREAK_SPACE) ?: string_after(at, BYTE_ORDER_MARK);
        *to = rest ? ' ' : *at;
        at = rest ?: at + 1;
    }
    *to = '\0';
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

/* Splits off the words, and returns the comment from its "#" on, or "". */
static const char *split_line(Arena *arena, const char *line, Strings *words)
{
    for (line = skip_blanks(line); *line && *line != '#'; line = skip_blanks(line)) {
        strings_add(arena, words, arena_bytes(arena, line, strcspn(line, BLANKS)));
        line += strcspn(line, BLANKS);
    }
    size_t length = strlen(line);
    while (length && strchr(BLANKS, line[length - 1]))
        length--;
    return arena_bytes(arena, line, length);
}

static int check_words(const Strings *words, Error *error)
{
    const char *first = words->items[0];
    if (string_after(first, "<<<<<<<") || string_after(first, "=======") ||
        string_after(first, ">>>>>>>") || string_after(first, "|||||||"))
        return error_set(error, EINVAL, "a merge conflict is left here; keep both sides");
    FOR_EACH (const char *word, *words) {
        if (!is_utf8(word))
            return error_set(error, EINVAL, "\"%s\" is not UTF-8; save the file as UTF-8", word);
        if (strchr(word, '\033'))
            return error_set(error, EINVAL, "\"%s\" holds a terminal's colour code; remove it",
                             word);
    }
    if (words->count < WORD_COUNT)
        return error_set(error, EINVAL,
                         "an entry has four words (target, mnemonic, rule and path), not %zu",
                         words->count);
    const char *rule = words->items[WORD_RULE];
    if (rule[strspn(rule, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return error_set(error, EINVAL, "the third word is a rule's name, not \"%s\"", rule);

    for (size_t i = WORD_COUNT; i < words->count; i++) {
        const char *date = string_after(words->items[i], "expires=");
        if (!date || i > WORD_COUNT)
            return error_set(error, EINVAL,
                             "\"%s\" follows the path; only expires=YYYY-MM-DD and \"# reason\" "
                             "may, and a space in a path is %%20",
                             words->items[i]);
        if (!is_date(date))
            return error_set(error, EINVAL, "\"%s\" is not a date of the form YYYY-MM-DD", date);
    }
    return 0;
}

/* A merge can leave an entry twice. The earlier expiry counts, and no reason is lost. */
static void annotate(Arena *arena, BaselineEntry *entry, const char *expires, const char *reason)
{
    if (expires && (!entry->expires || strcmp(expires, entry->expires) < 0))
        entry->expires = expires;
    if (*reason && !entry->reason)
        entry->reason = reason;
    else if (*reason && !string_equal(reason, entry->reason))
        strings_addf(arena, &entry->comments, "# %s", reason);
}

static int parse_line(Arena *arena, Baseline *baseline, const char *line, Error *error)
{
    Strings words = {0}, *pending = &baseline->closing_comments;
    const char *comment = split_line(arena, line, &words);
    if (words.count == 0) {
        if (*comment && !string_equal(comment, HEADING))
            strings_add(arena, pending, comment);
        return 0;
    }
    if (check_words(&words, error) < 0)
        return -1;

    const char *plain[WORD_COUNT];
    for (int i = 0; i < WORD_COUNT; i++)
        plain[i] = read_word(arena, words.items[i]);
    BaselineEntry *entry = find_or_add(arena, baseline, join_words(arena, plain), plain[WORD_LABEL],
                                       plain[WORD_MNEMONIC], plain[WORD_RULE]);
    strings_add_all(arena, &entry->comments, *pending);
    *pending = (Strings){0};
    annotate(arena, entry,
             words.count > WORD_COUNT ? string_after(words.items[WORD_COUNT], "expires=") : NULL,
             *comment ? skip_blanks(comment + 1) : "");
    return 0;
}

int baseline_parse(Arena *arena, const char *name, const char *bytes, size_t length, Baseline *out,
                   Error *error)
{
    if (memchr(bytes, '\0', length))
        return error_set(error, EINVAL, "%s: is UTF-16 or binary; save it as UTF-8", name);

    Baseline baseline = {0};
    char *line = arena_bytes(arena, bytes, length);
    make_blanks_plain(line);
    for (size_t number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = *end ? end + 1 : end;
        if (string_after(end, "\r\n"))
            next++;
        *end = '\0';
        if (parse_line(arena, &baseline, line, error) < 0)
            return error_wrap(error, "%s:%zu", name, number);
        line = next;
    }
    *out = baseline;
    return 0;
}

int baseline_read(Arena *arena, const char *path, Baseline *out, Error *error)
{
    Text text;
    if (file_read(arena, path, LARGEST_BASELINE, &text, error) < 0)
        return -1;
    return baseline_parse(arena, path, text.bytes, text.length, out, error);
}

bool baseline_entry_has_expired(const BaselineEntry *entry)
{
    if (!entry->expires)
        return false;
    struct tm parts;
    char today[sizeof("YYYY-MM-DD")] = "";
    strftime(today, sizeof(today), "%F", gmtime_r(&(time_t){time(NULL)}, &parts));
    return strcmp(entry->expires, today) < 0;
}

bool baseline_accepts(Arena *arena, const Baseline *baseline, const Finding *finding)
{
    const BaselineEntry *entry =
        table_get(&baseline->entries, baseline_fingerprint(arena, finding));
    return entry && !baseline_entry_has_expired(entry);
}

static void add_comments(Text *out, const Strings *comments)
{
    FOR_EACH (const char *comment, *comments)
        text_printf(out, "%s\n", comment);
}

void baseline_write(const Baseline *baseline, Text *out)
{
    SCOPED_ARENA Arena scratch = arena_like(out->arena);
    text_add(out, HEADING "\n");
    FOR_EACH (const char *fingerprint, table_sorted_keys(&scratch, &baseline->entries)) {
        const BaselineEntry *entry = table_get(&baseline->entries, fingerprint);
        add_comments(out, &entry->comments); /* they may speak of the entries below, too */
        if (entry->removed)
            continue;
        text_add(out, fingerprint);
        if (entry->expires)
            text_printf(out, " expires=%s", entry->expires);
        if (entry->reason)
            text_printf(out, " # %s", entry->reason);
        text_add_char(out, '\n');
    }
    add_comments(out, &baseline->closing_comments);
}
