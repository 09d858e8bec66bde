#include "audit/job/test_xml.h"

#include <criterion/criterion.h>

#include "base/string_list.h"

static const char *amended(const char *report, const char *message)
{
    static Arena arena;
    return test_xml_with_failure(&arena, report, "//a:t", message).bytes;
}

Test(test_xml, keeps_the_suites_and_drops_the_totals)
{
    const char *xml = amended("<?xml version='1.0'?><!-- <testsuite> --><testsuites name='a>b' "
                              "failures='0'><testsuite name='own'/></testsuites>\n",
                              "why");
    cr_assert(string_after(xml, "<?xml version='1.0'?><!-- <testsuite> --><testsuites>"
                                "<testsuite name='own'/>\n<testsuite name=\"spinney\""));
    cr_assert(string_ends_with(xml, "</testsuite>\n</testsuites>\n"));
}

Test(test_xml, replaces_what_is_no_report)
{
    const char *const broken[] = {"", "passed", "<html></html>", "<testsuites", "<testsuites/>"};
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        cr_assert(strstr(amended(broken[i], "why"), "<testsuites>\n<testsuite name=\"spinney\""),
                  "%s", broken[i]);
}

Test(test_xml, a_message_stays_text)
{
    const char *xml = amended("", "<a> & \"\xc3\xa9\" \x01\xff");
    cr_assert(strstr(xml, "message=\"&#60;a&#62; &#38; &#34;&#233;&#34; \\x01\\xff\""));
}
