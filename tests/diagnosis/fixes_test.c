#include "diagnosis/fixes/fixes.h"

#include "bazel/names/label.h"
#include "proto/codec/message.h"
#include "tests/support/fixture.h"

TestSuite(fixes, .init = fixture_start, .fini = fixture_end);

static Finding *guess(const char *label, const char *mnemonic, Finding__Need need, const char *file)
{
    Finding *finding = message_new(arena, &finding__descriptor);
    finding->label = label;
    finding->mnemonic = mnemonic;
    finding->need = need;
    finding->path = "the/file";
    finding->file_label = file;
    fixes_apply(arena, NULL, finding);
    return finding;
}

Test(fixes, without_bazel_the_attribute_follows_the_need)
{
    cr_assert_str_eq(guess("@@//a:t", "Genrule", FINDING__NEED__TOOL, "//a:x.sh")->fix,
                     "buildozer 'add tools x.sh' //a:t");
    cr_assert_str_eq(guess("//a", "TestRunner", FINDING__NEED__DATA, "//a:d/x")->edits[0],
                     "add data d/x|//a:a");
}

Test(fixes, a_guess_says_so)
{
    assert_contains(guess("//a:t", "Sass", FINDING__NEED__SOURCE, "//a:x")->fix, "# a guess");
    assert_contains(guess("//a:t", "Genrule", FINDING__NEED__SOURCE, "//b:x")->fix, "# a guess");
}

Test(fixes, an_odd_name_is_quoted_or_left_out_of_commands)
{
    cr_assert_str_eq(guess("//a:t", "Genrule", FINDING__NEED__SOURCE, "//a:it's $(x)")->fix,
                     "buildozer 'add srcs it'\\''s\\ $(x)' //a:t");
    cr_assert_eq(guess("//a:t", "Genrule", FINDING__NEED__SOURCE, "//a:x\ndelete")->n_edits, 0);
    cr_assert_eq(guess("//a:t", "Genrule", FINDING__NEED__SOURCE, "//a:x|delete")->n_edits, 0);
}

Test(fixes, visibility_is_by_package_and_exclusions_win)
{
    const char *visibility[] = {"//a:__subpackages__", "-//a/b:__pkg__", "//c:__pkg__"};
    const char *seeing[] = {"//a", "//a/b/c", "//c", "//lib"},
               *blind[] = {"//a/b", "//ab", "//c/d"};
    for (size_t i = 0; i < COUNT_OF(seeing); i++)
        cr_assert(label_is_visible(arena, "//lib:x", visibility, 3, seeing[i]), "%s", seeing[i]);
    for (size_t i = 0; i < COUNT_OF(blind); i++)
        cr_assert(!label_is_visible(arena, "//lib:x", visibility, 3, blind[i]), "%s", blind[i]);
}
