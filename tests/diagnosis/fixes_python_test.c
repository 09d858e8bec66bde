#include "base/path.h"
#include "tests/diagnosis/fixes_story.h"

TestSuite(fixes_python, .init = fixes_start, .fini = fixture_end);

Test(fixes_python, a_module_goes_to_its_namesake_even_if_that_is_not_used_yet)
{
    rule("py_binary", "//app:main", "srcs= deps=//lib:helpers");
    rule("py_library", "//lib:helpers", "srcs=//lib:helpers.py");
    rule("py_library", "//lib:stamp", "srcs=");
    assert_best(fix_for_file("//app:main", DATA, "//lib:stamp.py"),
                "add deps //lib:stamp|//app:main\nadd srcs stamp.py|//lib:stamp");
}

Test(fixes_python, facts_replace_a_fix_that_was_made_without_them)
{
    record->action->mnemonic = "TestRunner";
    assert_best(fix_for_file("//a:t", DATA, "//a:tax.py"), "add data tax.py|//a:t");
    rule("py_test", "//a:t", "deps= data=");
    rule("py_library", "//a:tax", "srcs=//a:tax.py");
    assert_best(advise(), "add deps :tax|//a:t");
}

Test(fixes_python, a_package_that_lacks_a_member_is_not_the_one_that_imports_it)
{
    rule("py_test", "//p:t", "srcs=//p:t.py deps=//shop:base");
    rule("py_library", "//shop:base", "srcs=//shop:__init__.py deps=");
    rule("py_library", "//shop:price", "srcs=//shop:price.py");
    story_input("p/t.py");
    story_input("shop/__init__.py");
    assert_best(fix_for_failure("//p:t",
                                "  File \"p/t.py\", line 1\n"
                                "cannot import name 'price' from 'shop' (shop/__init__.py)"),
                "add deps //shop:price|//p:t");
}

Test(fixes_python, a_module_that_only_the_output_names_is_a_guess)
{
    rule("go_library", "//a:a", "deps=");
    rule("go_library", "//x:lib", "importpath=example.com/x");
    rule("rust_library", "//r:r", "deps=");
    rule("rust_library", "//t:text-tools", "name=text-tools");
    rule("py_test", "//p:t", "deps=");
    rule("py_library", "//s:price", "srcs=//s:src/shop/price.py imports=src");

    const Finding *finding = fix_for_failure("//a:a", "a.go: import of \"example.com/x\"");
    assert_best(finding, "add deps //x:lib|//a:a");
    cr_assert(finding->guess && !finding->n_edits);
    assert_best(fix_for_failure("//r:r", "error[E0432]: unresolved import `text_tools`"),
                "add deps //t:text-tools|//r:r");
    assert_best(fix_for_failure("//p:t", "ImportError: cannot import name 'price' from 'shop'"),
                "add deps //s:price|//p:t");
    cr_assert_null(fix_for_failure("//a:a", "a.go: import of \"example.com/y\""));
}

Test(fixes_python, a_program_brings_its_own_script_along)
{
    rule("py_test", "//a:t", "srcs= data=");
    BazelTarget *helper = rule("py_binary", "//a:helper", "srcs=//a:helper.py");
    ARENA_PUSH(arena, helper->outputs, helper->n_outputs, "a/helper");
    begin("//a:t");
    const Finding *script = lack(DATA, "//a:helper.py");
    diagnosis_add(&builder, "missing-input", FINDING__LEVEL__ERROR, "bazel-out/k8/bin/a/helper",
                  NULL)
        ->need = DATA;
    advise();
    assert_best(script, "add data :helper|//a:t");
}

Test(fixes_python, a_bare_name_in_the_output_widens_no_visibility)
{
    rule("py_test", "//p:t", "deps=");
    rule("py_library", "//other:lib", "srcs=//other:tests/__init__.py imports=.")->n_visibility = 0;
    cr_assert_null(fix_for_failure("//p:t", "No module named 'tests'"));
}

Test(fixes_python, an_output_is_named_as_those_of_its_kind_are)
{
    rule("py_test", "//a:t", "data=");
    BazelTarget *generator = rule("report", "//a:new", "");
    ARENA_PUSH(arena, generator->outputs, generator->n_outputs, "a/new.json");
    BazelTarget *other = rule("report", "//a:old", "");
    ARENA_PUSH(arena, other->outputs, other->n_outputs, "a/old.json");
    const char *edits[] = {"add data :new|//a:t", "add data new.json|//a:t"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        begin("//a:t");
        lack(DATA, "//a:new.json")->file_label = "";
        assert_best(advise(), edits[i]);
        rule("py_test", "//a:u", "data=//a:old.json");
    }
}

Test(fixes_python, a_file_among_the_sources_of_a_program_is_that_programs_data)
{
    rule("sh_test", "//a:t", "srcs=//a:t.sh data=//a:tool");
    rule("py_binary", "//a:tool", "srcs=//a:tool/main.py data=");
    assert_best(fix_for_file("//a:t", DATA, "//a:tool/x.txt"), "add data tool/x.txt|//a:tool");
    assert_best(fix_for_file("//a:t", DATA, "//a:tools/x.txt"), "add data tools/x.txt|//a:t");
    assert_best(fix_for_file("//a:t", DATA, "//a:x.txt"), "add data x.txt|//a:t");
}

Test(fixes_python, an_import_may_start_with_the_name_of_the_workspace)
{
    rule("py_test", "//p:t", "srcs= deps=//p:lib");
    rule("py_library", "//p:lib", "srcs=//p:cli.py");
    searched("//p:store.py", "");
    story_input("p/cli.py");
    const char *output = arena_printf(arena, "File \"p/cli.py\"\nNo module named '%s.p.store'",
                                      path_name(record->action->exec_root));
    assert_best(fix_for_failure("//p:t", output), "add srcs store.py|//p:lib");
}

Test(fixes_python, a_module_is_not_blamed_on_a_file_that_only_imports_its_package)
{
    rule("py_test", "//p:t", "deps=//p:parser");
    rule("py_library", "//p:parser", "srcs=//p:parser.py deps=//util:types");
    rule("py_library", "//util:types", "srcs= deps=");
    rule("py_library", "//util:schema", "srcs=//util:schema.py");
    searched("//p:parser.py", "types");
    searched("//util:types.py", "schema");
    story_input("p/parser.py");
    story_fail("File \"p/parser.py\"\nNo module named 'util'");
    begin("//p:t");
    const Finding *schema = lack(DATA, "//util:schema.py");
    const Finding *types = lack(DATA, "//util:types.py");
    advise();
    cr_assert_str_eq(types->referrer, "p/parser.py");
    cr_assert_str_empty(schema->referrer);
}

Test(fixes_python, a_programs_module_goes_to_the_library_that_is_named_after_it)
{
    rule("py_test", "//a:t", "srcs=//a:t.py deps=//a:tool_lib");
    rule("py_library", "//a:tool_lib", "srcs= deps=//b:other");
    rule("py_binary", "//a:tool", "srcs=//a:tool.py deps=//a:tool_lib");
    assert_best(fix_for_file("//a:t", DATA, "//a:tool.py"), "add srcs tool.py|//a:tool_lib");
}

Test(fixes_python, a_refuted_guess_about_a_file_does_not_rule_out_its_library)
{
    rule("py_test", "//p:t", "deps=");
    rule("py_library", "//s:price", "srcs=//s:src/shop/price.py imports=src");
    story_fail("No module named 'shop.price'");
    begin("//p:t");
    diagnosis_add(&builder, "probable-missing-input", FINDING__LEVEL__WARNING,
                  "s/src/shop/price.py", NULL)
        ->guess = true;
    diagnosis_drop_guesses(builder.diagnosis);
    assert_best(advise(), "add deps //s:price|//p:t");
}

Test(fixes_python, a_module_that_several_programs_import_goes_to_the_library_that_they_share)
{
    rule("py_test", "//a:t", "srcs=//a:t.py deps=//a:testing,//a:lib");
    rule("py_binary", "//a:tool", "srcs=//a:tool.py deps=//a:lib");
    rule("py_library", "//a:testing", "srcs=//a:fakes.py");
    rule("py_library", "//a:lib", "srcs=//a:store.py");
    searched("//a:t.py", "cli");
    assert_best(fix_for_file("//a:t", DATA, "//a:cli.py"), "add srcs cli.py|//a:t");
    searched("//a:tool.py", "cli");
    assert_best(fix_for_file("//a:t", DATA, "//a:cli.py"), "add srcs cli.py|//a:lib");
    searched("//a:t.py", "testbed");
    searched("//a:tool.py", "testbed");
    assert_best(fix_for_file("//a:t", DATA, "//a:testbed.py"), "add srcs testbed.py|//a:t");
}
