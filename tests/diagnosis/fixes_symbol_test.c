#include "tests/diagnosis/fixes_story.h"

TestSuite(symbol_fixes, .init = fixes_start, .fini = fixture_end);

Test(symbol_fixes, an_undefined_symbol_leads_to_the_source_that_no_rule_lists)
{
    rule("cc_test", "//app:t", "srcs= deps=//lib:buffer");
    rule("cc_library", "//lib:buffer", "srcs= hdrs=//lib:buffer.h");
    searched("//lib:buffer.cc", "=Buffer::size");
    searched("//lib:caller.cc", "Buffer::size");
    const char *linkers[] = {
        "undefined reference to `io::Buffer::size() const'",
        "ld.lld: error: lib.so: undefined reference to io::Buffer::size() const [--no-allow]",
        "ld.lld: error: undefined reference due to --no-allow-shlib-undefined: Buffer::size()",
        "ld.lld: error: undefined symbol: io::Buffer::size[abi:cxx11]() const",
    };
    for (size_t i = 0; i < COUNT_OF(linkers); i++)
        assert_best(fix_for_failure("//app:t", linkers[i]), "add srcs buffer.cc|//lib:buffer");
    cr_assert_null(fix_for_failure("//app:t", "undefined reference to `other'"));
}

Test(symbol_fixes, two_files_that_define_a_symbol_are_named_and_neither_is_taken)
{
    rule("cc_binary", "//a:app", "srcs=//a:app.c deps=");
    searched("//a:clock.c", "=now");
    searched("//a:fake_clock.c", "=now");
    const Finding *finding = fix_for_failure("//a:app", "undefined reference to `now'");
    cr_assert_eq(finding->n_candidates, 0);
    assert_contains(finding->fix, "a/clock.c, a/fake_clock.c");
}

Test(symbol_fixes, a_main_is_taken_only_with_a_sign_that_it_is_the_targets_own)
{
    const char *output = "undefined reference to `main'";
    rule("cc_test", "//a:t", "srcs=//a:t.c deps=")->testonly = true;
    rule("cc_library", "//a:cli_main", "srcs=//a:cli.c");
    searched("//a:cli.c", "=main");
    searched("//a:main.c", "=main");
    cr_assert_null(fix_for_failure("//a:t", output));

    rule("cc_library", "@gtest//:gtest_main", "");
    rule("cc_test", "//a:other", "deps=@gtest//:gtest_main");
    assert_best(fix_for_failure("//a:t", output), "add deps @gtest//:gtest_main|//a:t");

    rule("cc_library", "//a:harness", "srcs=//a:harness.c");
    SearchedFile *harness = searched("//a:harness.c", "=main");
    ARENA_PUSH(arena, harness->callees, harness->n_callees, "//a:t");
    assert_best(fix_for_failure("//a:t", output), "add deps :harness|//a:t");
}

Test(symbol_fixes, another_program_is_not_taken_for_a_function_that_it_has)
{
    rule("cc_test", "//a:t", "srcs=//a:t.c deps=");
    searched("//a:cli.c", "=main,=parse");
    cr_assert_null(fix_for_failure("//a:t", "undefined reference to `parse'"));
}

Test(symbol_fixes, a_program_without_sources_gets_the_main_that_its_name_suggests)
{
    const char *output = "undefined reference to `main'";
    rule("cc_test", "//a:list_test", "srcs=//a:list_test.c");
    rule("cc_test", "//a:list_cpp_test", "srcs=");
    rule("cc_test", "//a:list_slow_test", "srcs=//a:slow.c");
    rule("cc_test", "//a:tree_test", "srcs=");
    searched("//a:list_test.c", "=main");
    assert_best(fix_for_failure("//a:list_cpp_test", output),
                "add srcs list_test.c|//a:list_cpp_test");
    cr_assert_null(fix_for_failure("//a:list_slow_test", output));
    cr_assert_null(fix_for_failure("//a:tree_test", output));
}

Test(symbol_fixes, a_symbol_that_no_source_has_may_be_in_a_generated_one)
{
    rule("cc_binary", "//a:app", "srcs=//a:app.c deps=");
    rule("cc_library", "//a:plain", "srcs=//a:plain.c");
    cr_assert_null(fix_for_failure("//a:app", "undefined reference to `text'"));
    rule("cc_library", "//a:texts", "srcs=//a:gen");
    BazelTarget *generator = rule("genrule", "//a:gen", "");
    ARENA_PUSH(arena, generator->outputs, generator->n_outputs, "a/texts.c");
    assert_best(fix_for_failure("//a:app", "undefined reference to `text'"),
                "add deps :texts|//a:app");
}
