/* What the name of an output file promises. */
#pragma once
#include "output/writer.h"

/* Sets the compression by the last extension. Unless *format is set, sets it by the extension
 * before any compression's, and to CSV if that says nothing. A name that promises what cannot be
 * written fails with `refusal`; the caller's choice of format overrides only the name's format. */
TC_MUST_CHECK tc_status tc_output_name_parse(const char *path, tc_status refusal,
                                             const tc_output_format **format,
                                             tc_compression *compression, tc_error *err);
