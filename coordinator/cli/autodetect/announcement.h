/* What `tercet lttb` and `tercet m4` say of the columns that they took. */
#pragma once
#include "coordinator/cli/autodetect/query_builder.h"

/* Appends a few lines, the last without a newline. */
TC_MUST_CHECK tc_status tc_announcement_write(const tc_query_builder *builder,
                                              const tc_row_sample *sample, tc_buffer *out,
                                              tc_error *err);
/* Only the time and the --by columns. */
TC_MUST_CHECK tc_status tc_announcement_write_roles(const tc_query_builder *builder, tc_buffer *out,
                                                    tc_error *err);
