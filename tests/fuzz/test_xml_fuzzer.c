/* The test.xml that a test wrote. Whatever it holds, the failed case is added after it. */
#include "audit/job/test_xml.h"
#include "base/string_list.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    const char *text = arena_bytes(&arena, data, size);
    Text amended = test_xml_with_failure(&arena, text, "//a:b", text);
    const char *added = strstr(amended.bytes, "<testcase name=\"findings\"");
    if (!added || !string_ends_with(added, "</testsuites>\n"))
        abort();
    return 0;
}
