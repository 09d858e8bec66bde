#include "proto/action.h"
#include "tests/diagnosis/fixes_story.h"

TestSuite(java_fixes, .init = fixes_start, .fini = fixture_end);

Test(java_fixes, a_class_has_the_name_of_its_library_in_snake_case)
{
    rule("java_library", "//a:user", "srcs= deps=");
    rule("java_library", "//a:line_reader", "srcs=");
    searched("//a:LineReader.java", "");
    assert_best(fix_for_failure("//a:user", "  symbol:   class LineReader"),
                "add deps :line_reader|//a:user\nadd srcs LineReader.java|//a:line_reader");
}

Test(java_fixes, a_java_class_is_a_dep_at_compile_time_and_a_runtime_dep_later)
{
    rule("java_test", "//app:t", "srcs= deps= runtime_deps= data=");
    rule("java_library", "//food:apple", "srcs=//food:ApplePie.java");
    rule("java_library", "//food:pie", "srcs=//food:Pie.java");
    assert_best(fix_for_failure("//app:t", "import static food.Pie.Crust.THIN;"),
                "add deps //food:pie|//app:t");
    assert_best(fix_for_failure("//app:t", "  symbol:   class Pie"), "add deps //food:pie|//app:t");
    action_setenv(arena, record->action, "TEST_SRCDIR", "/x");
    assert_best(fix_for_failure("//app:t", "java.lang.NoClassDefFoundError: food/Pie$Crust"),
                "add runtime_deps //food:pie|//app:t");
}

Test(java_fixes, a_jar_is_known_by_its_classes_or_else_by_its_name)
{
    rule("java_library", "//app:lib", "srcs= deps=");
    rule("java_import", "//jars:bytes", "jars=//jars:b.jar");
    rule("jvm_import", "@maven//:org_yaml_snakeyaml", "jars=@maven//:y.jar");
    rule("jvm_import", "@maven//:org_json_json", "jars=@maven//:j.jar");
    searched("//jars:b.jar", "=org/asm/Type");
    searched("@maven//:y.jar", "")->is_unread = true;
    searched("@maven//:j.jar", "")->is_unread = true;
    assert_best(fix_for_failure("//app:lib", "import org.asm.Type;"),
                "add deps //jars:bytes|//app:lib");
    assert_best(fix_for_failure("//app:lib", "import org.yaml.snakeyaml.Yaml;"),
                "add deps @maven//:org_yaml_snakeyaml|//app:lib");
    cr_assert_null(fix_for_failure("//app:lib", "import org.other.Thing;"));
    rule("java_import", "//jars:made_thing", "jars=//jars:made.jar");
    searched("//jars:made.jar", "")->is_unread = true;
    assert_best(fix_for_failure("//app:lib", "import org.other.MadeThing;"),
                "add deps //jars:made_thing|//app:lib");
}

Test(java_fixes, a_file_that_a_processor_reads_is_the_plugins_data)
{
    rule("java_library", "//a:lib", "srcs= resources= data= plugins=//p:plugin");
    rule("java_plugin", "//p:plugin", "srcs= data=");
    assert_best(fix_for_file("//a:lib", SOURCE, "//p:form.txt"), "add data form.txt|//p:plugin");
}

Test(java_fixes, a_resource_goes_to_the_library_that_loads_it)
{
    rule("java_test", "//a:t", "srcs= resources= deps=//a:words");
    rule("java_library", "//a:words", "srcs=//a:Words.java resources=");
    SearchedFile *loader = searched("//a:Words.java", "");
    ARENA_PUSH(arena, loader->resources, loader->n_resources, "//a:words.txt");
    cr_assert_null(fix_for_failure("//a:t", "failed"));
    record->trace->processes[0]->program = "/usr/bin/java";
    assert_best(fix_for_failure("//a:t", "NullPointerException"),
                "add resources words.txt|//a:words");
}

static SearchedFile *naming(const char *source, const char *resources)
{
    SearchedFile *file = searched(source, "");
    Strings labels = strings_split(arena, resources, ',');
    file->resources = labels.items;
    file->n_resources = labels.count;
    record->trace->processes[0]->program = "/usr/bin/java";
    return file;
}

Test(java_fixes, several_resources_are_tried_alone_and_then_together)
{
    rule("java_test", "//a:t", "srcs=//a:T.java resources= deps=//b:lib");
    rule("java_library", "//b:lib", "srcs=//b:Lib.java resources=");
    naming("//a:T.java", "//a:x.txt,//c:x.txt");
    naming("//b:Lib.java", "//b:y.txt");
    const Finding *finding = fix_for_failure("//a:t", "NullPointerException");
    assert_best(finding, "add resources x.txt|//a:t");
    cr_assert_str_eq(finding->candidates[1], "add resources y.txt|//b:lib");
    cr_assert_str_eq(finding->candidates[finding->n_candidates - 1],
                     "add resources x.txt|//a:t\nadd resources y.txt|//b:lib");
}

Test(java_fixes, a_file_that_the_test_has_as_data_is_no_missing_resource)
{
    rule("java_test", "//a:t", "srcs=//a:T.java resources= data=//a:x.txt");
    naming("//a:T.java", "//a:x.txt");
    cr_assert_null(fix_for_failure("//a:t", "AssertionError"));
}

Test(java_fixes, a_list_of_services_goes_to_the_library_of_the_class_that_it_lists)
{
    const char *list = "//a:META-INF/services/a.Codec";
    rule("java_test", "//a:t", "srcs= resources= deps=//a:api,//a:zip");
    rule("java_library", "//a:api", "srcs=//a:Codec.java resources=");
    rule("java_library", "//a:zip", "srcs=//a:Zip.java resources=");
    naming("//a:Codec.java", list);
    SearchedFile *provider = naming("//a:Zip.java", list);
    ARENA_PUSH(arena, provider->definitions, provider->n_definitions, list);
    assert_best(fix_for_failure("//a:t", "NoSuchElementException"),
                "add resources META-INF/services/a.Codec|//a:zip");
}

Test(java_fixes, a_provider_that_is_listed_and_absent_is_a_runtime_dep)
{
    rule("java_test", "//a:t", "srcs= deps= runtime_deps=");
    rule("java_library", "//a:zip", "srcs=//a:Zip.java");
    action_setenv(arena, record->action, "TEST_SRCDIR", "/x");
    assert_best(
        fix_for_failure("//a:t", "ServiceConfigurationError: a.Codec: Provider a.Zip not found"),
        "add runtime_deps :zip|//a:t");
}

Test(java_fixes, a_helper_that_other_tests_compile_is_compiled_again)
{
    rule("java_test", "//a:t", "srcs=//a:T.java deps=");
    rule("java_test", "//a:u", "srcs=//a:U.java,//a:Helper.java deps=");
    searched("//a:Helper.java", "");
    assert_best(fix_for_failure("//a:t", "  symbol:   class Helper"), "add srcs Helper.java|//a:t");
}

Test(java_fixes, a_class_goes_to_a_library_in_use_that_is_empty)
{
    rule("java_binary", "//a:app", "srcs=//a:App.java deps=//a:lib");
    rule("java_library", "//a:lib", "srcs= deps=");
    searched("//a:Bar.java", "");
    assert_best(fix_for_failure("//a:app", "  symbol:   class Bar"), "add srcs Bar.java|//a:lib");
}

Test(java_fixes, a_test_depends_on_the_program_that_has_its_class)
{
    rule("java_test", "//t:t", "srcs= deps=");
    rule("java_library", "//t:lib", "srcs= deps=");
    rule("java_binary", "//jar:merge", "srcs=//jar:Merge.java");
    assert_best(fix_for_failure("//t:t", "import static jar.Merge.NAME;"),
                "add deps //jar:merge|//t:t");
    cr_assert_null(fix_for_failure("//t:lib", "import static jar.Merge.NAME;"));
}

Test(java_fixes, of_two_libraries_with_a_class_its_namesake_comes_first)
{
    rule("java_test", "//t:t", "srcs= deps=");
    rule("java_library", "//a:all", "srcs=//a:Hasher.java,//a:Other.java");
    rule("java_library", "//a:hasher", "srcs=//a:Hasher.java");
    assert_best(fix_for_failure("//t:t", "import a.Hasher;"), "add deps //a:hasher|//t:t");
}

Test(java_fixes, a_jar_of_bazels_own_tools_is_not_guessed_by_its_name)
{
    rule("java_library", "//app:lib", "srcs= deps=");
    rule("java_import", "@bazel_tools//tools:checker_jar", "jars=@android_tools//:checker.jar");
    searched("@android_tools//:checker.jar", "")->is_unread = true;
    cr_assert_null(fix_for_failure("//app:lib", "import org.jar.Thing;"));
}

Test(java_fixes, a_jar_comes_through_the_workspaces_wrapper_and_not_through_a_bundle)
{
    rule("java_library", "//app:lib", "srcs= deps=");
    rule("java_import", "@jars//:asm", "jars=@jars//:asm.jar");
    searched("@jars//:asm.jar", "=org/asm/Type");
    rule("java_library", "//vendor:all", "srcs= exports=@jars//:asm,@jars//:other");
    assert_best(fix_for_failure("//app:lib", "import org.asm.Type;"),
                "add deps @jars//:asm|//app:lib");
    rule("bind", "//external:asm", "actual=@jars//:asm");
    rule("java_library", "//vendor:bytes", "srcs= exports=//external:asm");
    assert_best(fix_for_failure("//app:lib", "import org.asm.Type;"),
                "add deps //vendor:bytes|//app:lib");
}
