/* A table over the record batches of an Arrow stream, which stay where their producer put them. */
#pragma once
#include "api/tercet.h"
#include "data/table.h"

/* Reads the stream to its end, but does not release it. Caller owns *out. */
TC_MUST_CHECK tc_status tc_arrow_table_open(tc_memory *memory, const char *name,
                                            struct ArrowArrayStream *stream, tc_table **out,
                                            tc_error *err);
