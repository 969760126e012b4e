/* Reading a source in order on several threads, without holding all its rows. */
#pragma once
#include "data/source.h"

/* A source whose positions count its batches from 0. It allows one cursor, which reads ahead in
 * `input` on all the context's threads. Takes over `input`, also on failure. Caller owns *out. */
TC_MUST_CHECK tc_status tc_ordered_source_open(tc_context *context, tc_source *input,
                                               tc_source **out, tc_error *err);
