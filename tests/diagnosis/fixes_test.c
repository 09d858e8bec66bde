#include "bazel/names/label.h"
#include "diagnosis/fixes/edits.h"
#include "proto/codec/message.h"
#include "proto/store/migration.h"
#include "tests/diagnosis/fixes_story.h"

TestSuite(fixes, .init = fixes_start, .fini = fixture_end);

Test(fixes, without_bazel_the_attribute_follows_the_need)
{
    cr_assert_str_eq(fix_for_file("@@//a:t", FINDING__NEED__TOOL, "//a:x.sh")->fix,
                     "buildozer 'add tools x.sh' //a:t");
    record->action->mnemonic = "TestRunner";
    cr_assert_str_eq(fix_for_file("//a", DATA, "//a:d/x")->edits[0], "add data d/x|//a:a");
}

Test(fixes, a_guess_says_so_and_has_no_edits)
{
    const Finding *foreign = fix_for_file("//a:t", SOURCE, "//b:x");
    assert_contains(foreign->fix, "# a guess");
    cr_assert_eq(foreign->n_edits, 0);
    record->action->mnemonic = "Sass";
    assert_contains(fix_for_file("//a:t", SOURCE, "//a:x")->fix, "# a guess");
}

Test(fixes, an_odd_name_is_quoted_or_left_out_of_commands)
{
    cr_assert_str_eq(fix_for_file("//a:t", SOURCE, "//a:it's $(x)")->fix,
                     "buildozer 'add srcs it'\\''s\\ $(x)' //a:t");
    cr_assert_eq(fix_for_file("//a:t", SOURCE, "//a:x\ndelete")->n_candidates, 0);
    cr_assert_eq(fix_for_file("//a:t", SOURCE, "//a:x|delete")->n_candidates, 0);
    cr_assert_eq(fix_for_file("//a:all", SOURCE, "//a:x")->n_candidates, 0);
}

Test(fixes, visibility_is_by_package_and_exclusions_win)
{
    const char *visibility[] = {"//a:__subpackages__", "-//a/b:__pkg__", "//c:__pkg__"};
    const char *seeing[] = {"//a", "//a/b/c", "//c", "//lib"};
    const char *blind[] = {"//a/b", "//ab", "//c/d"};
    for (size_t i = 0; i < COUNT_OF(seeing); i++)
        cr_assert(label_is_visible(arena, "//lib:x", visibility, 3, seeing[i]), "%s", seeing[i]);
    for (size_t i = 0; i < COUNT_OF(blind); i++)
        cr_assert(!label_is_visible(arena, "//lib:x", visibility, 3, blind[i]), "%s", blind[i]);
    const char *everywhere = label_visibility_of_member(arena, "//...");
    cr_assert(label_is_visible(arena, "//lib:x", &everywhere, 1, "//a/b"));
    cr_assert(!label_is_visible(arena, "//lib:x", &everywhere, 1, "@r//a"));
}

Test(fixes, visibility_is_widened_only_if_no_library_is_visible)
{
    rule("cc_binary", "//app:main", "srcs= deps=");
    rule("cc_library", "//lib:inner", "hdrs=//lib:x.h")->n_visibility = 0;
    assert_best(fix_for_file("//app:main", SOURCE, "//lib:x.h"),
                "add visibility //app:__pkg__|//lib:inner\nadd deps //lib:inner|//app:main");
    rule("cc_library", "//lib:lib", "hdrs=//lib:x.h");
    assert_best(fix_for_file("//app:main", SOURCE, "//lib:x.h"), "add deps //lib|//app:main");
}

Test(fixes, no_candidate_makes_a_cycle_or_uses_a_test_library)
{
    rule("cc_library", "//a:low", "hdrs= deps=");
    rule("cc_library", "//a:mid", "deps=//a:low");
    rule("cc_library", "//a:top", "hdrs=//a:top.h deps=//a:mid");
    rule("cc_library", "//a:fake", "hdrs=//a:top.h")->testonly = true;
    const Finding *finding = fix_for_file("//a:low", SOURCE, "//a:top.h");
    cr_assert_eq(finding->n_candidates, 1);
    assert_best(finding, "add hdrs top.h|//a:low");
}

Test(fixes, a_library_brings_its_own_libraries_along)
{
    rule("cc_binary", "//a:main", "deps=");
    rule("cc_library", "//a:top", "hdrs=//a:top.h deps=//a:low");
    rule("cc_library", "//a:low", "hdrs=//a:low.h");
    rule("cc_library", "//a:other", "hdrs=//a:other.h");
    begin("//a:main");
    const Finding *low = lack(SOURCE, "//a:low.h");
    const Finding *top = lack(SOURCE, "//a:top.h");
    const Finding *other = lack(SOURCE, "//a:other.h");
    advise();
    assert_best(low, "add deps :top|//a:main");
    assert_best(top, "add deps :top|//a:main");
    assert_best(other, "add deps :other|//a:main");
}

Test(fixes, a_header_goes_to_the_library_that_left_it_out)
{
    rule("cc_binary", "//app:main", "srcs= deps=//lib:text,//lib:io");
    rule("cc_library", "//lib:text", "hdrs= srcs=//lib:text.c");
    rule("cc_library", "//lib:io", "hdrs= srcs=//lib:buffer.c");
    assert_best(fix_for_file("//app:main", SOURCE, "//lib:buffer.h"), "add hdrs buffer.h|//lib:io");
}

Test(fixes, several_files_of_one_filegroup_come_by_the_group)
{
    rule("go_test", "//a:t", "data=");
    rule("filegroup", "//d:both", "srcs=//d:x.json,//d:y.json");
    rule("", "//d:x.json", "");
    rule("", "//d:y.json", "");
    assert_best(fix_for_file("//a:t", DATA, "//d:x.json"), "add data //d:x.json|//a:t");
    begin("//a:t");
    const Finding *x = lack(DATA, "//d:x.json");
    const Finding *y = lack(DATA, "//d:y.json");
    advise();
    assert_best(x, "add data //d:both|//a:t");
    assert_best(y, "add data //d:both|//a:t");
}

Test(fixes, a_compiled_test_gets_a_header_that_it_opens_as_data)
{
    rule("cc_test", "//a:t", "srcs= deps= data=");
    rule("cc_library", "//a:lib", "hdrs=//a:x.h");
    assert_best(fix_for_file("//a:t", DATA, "//a:x.h"), "add data x.h|//a:t");
}

Test(fixes, the_library_that_includes_a_header_gets_the_dependency)
{
    rule("cc_binary", "//app:main", "srcs= deps=//lib:top");
    rule("cc_library", "//lib:top", "hdrs=//lib:top.h deps=");
    rule("cc_library", "//lib:low",
         "hdrs=//lib:inc/low.h strip_include_prefix=inc include_prefix=acme");
    story_input("lib/top.h");
    DO(READ, "/usr/include/acme/low.h", ENOENT);
    const Finding *finding =
        fix_for_failure("//app:main", "./lib/top.h:1:10: fatal error: 'acme/low.h' file not found");
    assert_best(finding, "add deps :low|//lib:top");
    cr_assert_str_eq(finding->rule, "missing-input");
    cr_assert_eq(finding->n_edits, 1);
    cr_assert_null(fix_for_failure("//app:main", "fatal error: 'other/low.h' file not found"));
}

Test(fixes, an_npm_package_is_the_nearest_target_of_its_name)
{
    rule("js_test", "//web/app:t", "data=");
    rule("npm_link_package_store", "//:node_modules/@s/kit", "");
    rule("npm_link_package_store", "//web:node_modules/@s/kit", "");
    rule("npm_link_package_store", "//other:node_modules/@s/kit", "");
    assert_best(fix_for_failure("//web/app:t", "Error: Cannot find module '@s/kit/fp'"),
                "add data //web:node_modules/@s/kit|//web/app:t");
}

Test(fixes, a_header_is_private_only_if_no_other_rule_and_no_public_header_includes_it)
{
    rule("cc_library", "//a:lib", "hdrs=//a:lib.h srcs=//a:lib.c,//a:inner.h");
    searched("//a:lib.c", "x.h,y.h");
    searched("//a:lib.h", "y.h");
    assert_best(fix_for_file("//a:lib", SOURCE, "//a:x.h"), "add srcs x.h|//a:lib");
    assert_best(fix_for_file("//a:lib", SOURCE, "//a:y.h"), "add hdrs y.h|//a:lib");
}

Test(fixes, of_two_variants_of_a_library_only_one_that_fits_better_is_taken)
{
    rule("cc_library", "//a:user", "hdrs= deps=");
    rule("cc_library", "//a:test_user", "hdrs= deps=")->testonly = true;
    rule("cc_library", "//a:disk", "hdrs=//a:fs.h srcs=//a:fs.c");
    rule("cc_library", "//a:mock", "hdrs=//a:fs.h srcs=//a:fs.c")->testonly = true;
    assert_best(fix_for_file("//a:user", SOURCE, "//a:fs.h"), "add deps :disk|//a:user");
    assert_best(fix_for_file("//a:test_user", SOURCE, "//a:fs.h"), "add deps :mock|//a:test_user");
    rule("cc_library", "//a:memory", "hdrs=//a:fs.h srcs=//a:memory.c");
    const Finding *finding = fix_for_file("//a:user", SOURCE, "//a:fs.h");
    cr_assert_eq(finding->n_candidates, 0);
    assert_contains(finding->fix, "//a:disk or //a:memory");
}

Test(fixes, a_rule_that_compiles_a_librarys_source_gets_the_header_and_not_the_library)
{
    rule("cc_test", "//a:t", "srcs=//a:t.c,//a:fs.c deps=");
    rule("cc_library", "//a:disk", "hdrs=//a:fs.h srcs=//a:fs.c");
    assert_best(fix_for_file("//a:t", SOURCE, "//a:fs.h"), "add srcs fs.h|//a:t");
}

Test(fixes, a_source_behind_a_generated_link_comes_with_that_link)
{
    rule("sh_test", "//a:t", "data=");
    BazelTarget *linker = rule("symlink", "//a:link", "src=//a:x.txt");
    ARENA_PUSH(arena, linker->outputs, linker->n_outputs, "a/link.txt");
    DO(READ, "@/a/link.txt", 0)->resolved = story_path("ws/a/x.txt");
    record->discovery = record;
    begin("//a:t");
    const Finding *source = lack(DATA, "//a:x.txt");
    diagnosis_add(&builder, "absent-input", FINDING__LEVEL__WARNING, "bazel-out/k8/bin/a/link.txt",
                  NULL)
        ->need = DATA;
    advise();
    assert_best(source, "add data :link|//a:t");
    DO(READ, "@/a/x.txt", 0);
    advise();
    assert_best(source, "add data x.txt|//a:t");
}

Test(fixes, a_header_goes_to_the_one_library_that_has_it_on_its_search_path)
{
    rule("cc_library", "//a:user", "hdrs= srcs=//a:api.c deps=//a:inc");
    rule("cc_library", "//a:inc", "hdrs= strip_include_prefix=include");
    rule("filegroup", "//a:headers", "srcs=//a:include/api.h,//a:include/other.h");
    assert_best(fix_for_file("//a:user", SOURCE, "//a:include/api.h"), "add hdrs :headers|//a:inc");
}

Test(fixes, a_header_goes_to_its_namesake_in_the_attribute_that_the_package_uses)
{
    rule("cc_library", "//a:user", "hdrs= textual_hdrs=//a:user.h srcs=//a:user.c deps=");
    rule("cc_library", "//a:cache", "hdrs= textual_hdrs=");
    searched("//a:user.c", "cache.h");
    assert_best(fix_for_file("//a:user", SOURCE, "//a:cache.h"),
                "add deps :cache|//a:user\nadd textual_hdrs cache.h|//a:cache");
}

Test(fixes, a_glob_matches_nothing_that_the_action_did_not_read)
{
    rule("sh_test", "//a:t", "data=");
    const char *files[] = {"//a:d/1.in", "//a:d/x/2.in", "//a:d/1.out", "//a:d/.env"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        searched(files[i], "")->is_in_listed_folder = true;
    const char *globs[] = {
        "add data d/1.in|//a:t",
        "set_if_absent data glob([\"d/**/*.in\"])|//a:t",
        "set_if_absent data glob([\"d/**/*.in\",\"d/*.out\"])|//a:t",
        "set_if_absent data glob([\"d/**\"])|//a:t",
    };
    for (size_t read = 1; read <= COUNT_OF(files); read++) {
        begin("//a:t");
        for (size_t i = 0; i < read; i++)
            lack(DATA, files[i])->listed_folder = "//a:d";
        assert_best(advise(), globs[read - 1]);
    }
}

Test(fixes, a_repository_without_an_apparent_name_is_never_written)
{
    rule("cc_binary", "//a:main", "deps=");
    rule("cc_library", "@@zlib+//:z", "hdrs=@@zlib+//:z.h");
    cr_assert_eq(fix_for_file("//a:main", SOURCE, "@@zlib+//:z.h")->n_candidates, 0);
}

Test(fixes, facts_of_the_first_release_still_give_their_fix)
{
    rule("cc_binary", "//a:main", "srcs= deps=");
    BazelSupplier *owner = message_new(arena, &bazel_supplier__descriptor);
    owner->label = "//a:lib";
    owner->kind = "cc_library";
    owner->attribute = "hdrs";
    BazelFile *file = message_new(arena, &bazel_file__descriptor);
    file->path = "a/x.h";
    ARENA_PUSH(arena, file->owners, file->n_owners, owner);
    ARENA_PUSH(arena, facts->files, facts->n_files, file);
    BazelFile *generated = message_new(arena, &bazel_file__descriptor);
    generated->path = "bazel-out/k8-fastbuild/bin/a/made.h";
    generated->generator = message_new(arena, &bazel_supplier__descriptor);
    generated->generator->label = "//a:make";
    generated->generator->kind = "genrule";
    ARENA_PUSH(arena, facts->files, facts->n_files, generated);
    facts_migrate(arena, facts);
    cr_assert_str_eq(facts->targets[facts->n_targets - 1]->outputs[0], "a/made.h");
    assert_best(fix_for_file("//a:main", SOURCE, "//a:x.h"), "add deps :lib|//a:main");
}

static const char *script_for(Finding **findings, size_t count)
{
    Report report = REPORT__INIT;
    report.findings = findings;
    report.n_findings = count;
    const FactIndex *index = fixes_index(arena, facts);
    fixes_withdraw_cycles(arena, &report, &(FactIndexes){&index, 1});
    Text script = text_new(arena);
    fixes_script(&report, &script);
    return script.bytes;
}

Test(fixes, the_script_leaves_out_an_edit_that_would_close_a_cycle_with_another)
{
    rule("cc_library", "//a:one", "hdrs=//a:one.h deps=");
    rule("cc_library", "//a:two", "hdrs=//a:two.h deps=");
    Finding *findings[] = {fix_for_file("//a:one", SOURCE, "//a:two.h"),
                           fix_for_file("//a:one", SOURCE, "//a:two.h"),
                           fix_for_file("//a:two", SOURCE, "//a:one.h")};
    cr_assert_str_eq(script_for(findings, COUNT_OF(findings)), "add deps :two|//a:one\n");
}

Test(fixes, a_cycle_may_run_through_dependencies_that_are_there_already)
{
    rule("cc_library", "//a:one", "hdrs=//a:one.h deps=");
    rule("cc_library", "//a:two", "hdrs=//a:two.h deps=//a:three");
    rule("cc_library", "//a:three", "hdrs=//a:three.h deps=");
    rule("cc_library", "//a:four", "hdrs=//a:four.h deps=");
    Finding *findings[] = {fix_for_file("//a:one", SOURCE, "//a:two.h"),
                           fix_for_file("//a:three", SOURCE, "//a:one.h"),
                           fix_for_file("//a:three", SOURCE, "//a:four.h")};
    cr_assert_str_eq(script_for(findings, COUNT_OF(findings)),
                     "add deps :two|//a:one\nadd deps :four|//a:three\n");
    assert_contains(findings[1]->fix, "makes a cycle");
}

static const char *unused_entries(const char *label, const char *used, const char *unused)
{
    InputUsage usage = {label, strings_split(arena, used, ' '), strings_split(arena, unused, ' ')};
    Strings entries = fixes_unused_entries(arena, fixes_index(arena, facts), NULL, &usage);
    return strings_join(arena, entries, "; ");
}

Test(fixes, unused_inputs_become_the_entries_that_supply_nothing_used)
{
    rule("py_test", "//a:t", "srcs=//a:t.py deps=//a:idle,//a:facade data=//a:x.txt,//a:y.txt");
    rule("py_library", "//a:idle", "srcs=//a:idle.py");
    rule("py_library", "//a:facade", "srcs=//a:facade.py deps=//a:core");
    rule("py_library", "//a:core", "srcs=//a:core.py");
    cr_assert_str_eq(unused_entries("//a:t", "t.runfiles/m/a/core.py t.runfiles/m/a/y.txt",
                                    "t.runfiles/m/a/t.py t.runfiles/m/a/idle.py "
                                    "t.runfiles/m/a/facade.py t.runfiles/m/a/x.txt"),
                     "deps :idle; data x.txt");
    cr_assert_str_eq(unused_entries("//a:facade", "a/facade.py", "a/core.py"), "");
}

Test(fixes, of_two_builds_of_a_library_a_rule_gets_the_one_that_its_name_asks_for)
{
    rule("cc_test", "//a:once_test", "deps=");
    rule("cc_test", "//a:once_cpp_test", "deps=");
    rule("cc_library", "//a:sync", "hdrs=//a:s.h textual_hdrs=//a:s.h srcs=//a:s.c");
    rule("cc_library", "//a:sync_cpp", "hdrs=//a:s.h textual_hdrs=//a:s.h srcs=//a:s.c");
    assert_best(fix_for_file("//a:once_test", SOURCE, "//a:s.h"), "add deps :sync|//a:once_test");
    assert_best(fix_for_file("//a:once_cpp_test", SOURCE, "//a:s.h"),
                "add deps :sync_cpp|//a:once_cpp_test");
    rule("cc_library", "//a:fake", "hdrs=//a:s.h textual_hdrs=//a:s.h srcs=//a:fake.c");
    cr_assert_eq(fix_for_file("//a:once_test", SOURCE, "//a:s.h")->n_candidates, 0);
}

Test(fixes, a_header_comes_through_the_filegroup_that_other_tests_use)
{
    rule("cc_test", "//a:one", "srcs=//a:one.cc deps=");
    rule("cc_test", "//a:two", "srcs=//a:two.cc,//a:helpers deps=");
    rule("filegroup", "//a:helpers", "srcs=//a:check.h,//a:data.h");
    assert_best(fix_for_file("//a:one", SOURCE, "//a:check.h"), "add srcs :helpers|//a:one");
}

Test(fixes, an_empty_library_with_a_file_of_its_name_gets_no_other)
{
    rule("cc_library", "//a:zip", "srcs=//a:zip.cc,//a:own.h deps=//a:config");
    rule("cc_library", "//a:config", "srcs= hdrs=");
    BazelTarget *generator = rule("genrule", "//a:make", "srcs=");
    ARENA_PUSH(arena, generator->outputs, generator->n_outputs, "a/config.h");
    assert_best(fix_for_file("//a:zip", SOURCE, "//a:inner.h"), "add srcs inner.h|//a:zip");
}

Test(fixes, a_header_that_only_an_umbrella_lists_goes_to_its_namesake)
{
    rule("cc_library", "//a:params", "hdrs= deps=");
    rule("cc_library", "//a:apply", "hdrs=//a:apply.h deps=//a:params");
    rule("cc_library", "//a:all", "hdrs=//a:params.h deps=//a:apply");
    assert_best(fix_for_file("//a:apply", SOURCE, "//a:params.h"), "add hdrs params.h|//a:params");
}
