/* Any bytes as a file whose format is not given. */
#include "file_fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const tc_option all[] = {flag("skip_bad_rows", true), flag("pad_rows", true),
                             word("date_order", "dmy"),   word("decimal", ","),
                             flag("header", false),       word("separator", " "),
                             flag("all_text", true),      word("encoding", "utf-16le")};
    const tc_option exports[] = {flag("skip_footer", true), word("time_format", "%Y%m%d:%H%M%S.%f"),
                                 word("separator", "blanks")};
    fuzz_file(&(file_choices){TC_FILES_BY_NAME, exports, TC_COUNT(exports)}, data, size);
    return fuzz_file(&(file_choices){TC_FILES_BY_NAME, all, TC_COUNT(all)}, data, size);
}
