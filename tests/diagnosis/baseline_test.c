#include "diagnosis/report/baseline.h"

#include "tests/support/fixture.h"

TestSuite(baseline, .init = fixture_start, .fini = fixture_end);

static Baseline parse(const char *text)
{
    Baseline baseline;
    assert_ok(baseline_parse(arena, "file", text, strlen(text), &baseline, error));
    return baseline;
}

/* Without its heading. */
static const char *rewritten(const char *text)
{
    Baseline baseline = parse(text);
    Text out = text_new(arena);
    baseline_write(&baseline, &out);
    return strchr(out.bytes, '\n') + 1;
}

static const char *fingerprint(const char *label, const char *rule, const char *path)
{
    Finding finding = FINDING__INIT;
    finding.label = label;
    finding.rule = rule;
    finding.path = path;
    return baseline_fingerprint(arena, &finding);
}

Test(baseline, it_loads_the_same_after_an_editor_has_had_it)
{
    const char *clean = "//a:a Genrule home-read ~/.netrc expires=2031-01-31 # see the wiki\n"
                        "//b:b Genrule undeclared-read b/x\n";
    const char *edited[] = {
        "\xef\xbb\xbf//b:b Genrule undeclared-read b/x\r\n\r\n"
        "//a:a Genrule home-read ~/.netrc expires=2031-01-31 # see the wiki \r\n",
        "  //a:a\tGenrule   home-read\xc2\xa0~/.netrc expires=2031-01-31 #see the wiki\r"
        "//b:b Genrule undeclared-read b/x\r//b:b Genrule undeclared-read b/%78",
    };
    for (size_t i = 0; i < COUNT_OF(edited); i++)
        cr_assert_str_eq(rewritten(edited[i]), clean);
}

Test(baseline, a_comment_stays_with_the_entry_below_it)
{
    cr_assert_str_eq(rewritten("# about b\n//b:b M r p\n//a:a M r p\n# the end\n"),
                     "//a:a M r p\n# about b\n//b:b M r p\n# the end\n");
}

Test(baseline, an_entry_that_a_merge_doubled_keeps_the_earlier_expiry_and_both_reasons)
{
    cr_assert_str_eq(rewritten("//a:a M r p expires=2032-01-01 # ours\n"
                               "//a:a M r p expires=2031-01-01 # theirs\n"),
                     "# theirs\n//a:a M r p expires=2031-01-01 # ours\n");
}

Test(baseline, any_path_is_one_word_that_reads_back)
{
    const char *paths[] = {"a b",    "#x",       "-",         "",       "100%41",
                           "a\nb\r", "\xff\xfe", "é\xc2\xa0", "\033[1m"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *line = fingerprint("", "undeclared-read", paths[i]);
        Baseline baseline = parse(line);
        cr_assert_eq(baseline.entries.count, 1);
        cr_assert(table_find(&baseline.entries, line), "%s", line);
    }
    cr_assert_str_eq(fingerprint("//a:b", "home-read", "~/é x"), "//a:b - home-read ~/é%20x");
}

Test(baseline, a_fingerprint_names_no_configuration_and_no_temporary_file)
{
    cr_assert_str_eq(fingerprint("//a:b", "undeclared-read", "bazel-out/k8-opt/bin/a/gen.h"),
                     "//a:b - undeclared-read bazel-out/*/bin/a/gen.h");
    cr_assert_str_eq(fingerprint("//a:b", "write-denied", "~/.cache/tool/tmpX1y2"),
                     fingerprint("//a:b", "write-denied", "~/.cache/tool/tmp9zQ0"));
}

Test(baseline, a_line_outlasts_a_release_of_bazel_and_a_version_of_the_dependency)
{
    const char *const spellings[][5] = {
        {"inner", "inner~", "inner~1.2.0", "inner~override", "inner+"},
        {"sdk", "_main~ext~sdk", "+ext+sdk", "rules_go~0.50.1~go~sdk", "rules_go++go+sdk"},
        {"data", "_main~_repo_rules~data", "+_repo_rules2+data", "+http_file+data", "a~~b~data"},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *name = spellings[i][0];
        const char *expected = arena_printf(
            arena, "@%s//p:t - r bazel-out/*/bin/external/%s/t.runfiles/%s/x", name, name, name);
        for (size_t j = 0; j < COUNT_OF(spellings[i]); j++) {
            name = spellings[i][j];
            const char *label = arena_printf(arena, "@@%s//p:t", name);
            const char *path =
                arena_printf(arena, "bazel-out/k8/bin/external/%s/t.runfiles/%s/x", name, name);
            cr_assert_str_eq(fingerprint(label, "r", path), expected);
            Baseline stored = parse(arena_printf(arena, "%s - r %s", label, path));
            cr_assert(table_find(&stored.entries, expected), "%s", name);
        }
    }
    cr_assert_str_eq(fingerprint("@@_main~ext~sdk", "r", "x"), "@sdk - r x");
    cr_assert_str_eq(fingerprint("//a:b", "r", "/lib/libz.so.1.2.13"), "//a:b - r /lib/libz.so.*");
    cr_assert_str_eq(fingerprint("//a:b", "r", "store/ms@2.1.3/x"), "//a:b - r store/ms@*/x");
}

Test(baseline, other_repositories_and_ordinary_names_stay_apart)
{
    cr_assert_str_neq(fingerprint("@@+ext+a//:t", "r", "x"), fingerprint("@@+ext+b//:t", "r", "x"));
    cr_assert_str_neq(fingerprint("@@a+//:t", "r", "x"), fingerprint("//:t", "r", "x"));
    const char *paths[] = {"src/a+b/x~1", "external/c++/x", "icons/logo@2x.png", "v1.2/x.so"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        cr_assert_str_eq(fingerprint("//a:b", "r", paths[i]),
                         arena_printf(arena, "//a:b - r %s", paths[i]));
}

Test(baseline, a_mistake_is_named_with_its_line)
{
    const char *cases[][2] = {
        {"\r\n//a:a M r\r\n", "file:2: an entry has four words"},
        {"<<<<<<< HEAD\n", "file:1: a merge conflict"},
        {"//a:a M r my file\n", "a space in a path is %20"},
        {"//a:a undeclared-read a/x.py expires=2031-01-01\n", "not \"a/x.py\""},
        {"//a:a M r p expires=01/02/2031\n", "\"01/02/2031\" is not a date"},
        {"//a:a M r p expires=2031-02-30\n", "is not a date"},
        {"//a:a M r \033[31mp\033[0m\n", "holds a terminal's colour code"},
        {"//a:a M r caf\xe9\n", "is not UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(
            baseline_parse(arena, "file", cases[i][0], strlen(cases[i][0]), &(Baseline){0}, error),
            cases[i][1]);
}
