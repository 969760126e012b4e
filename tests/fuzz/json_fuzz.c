/* Any bytes as a JSON file. */
#include "file_fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const tc_option all[] = {flag("skip_bad_rows", true), flag("all_text", true),
                             word("date_order", "dmy")};
    return fuzz_file(&(file_choices){TC_FILES_JSON, all, TC_COUNT(all)}, data, size);
}
