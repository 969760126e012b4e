/* COPY into a stream, which unlike any other statement commits piece by piece. */
#pragma once
#include "session/attempt.h"

/* The declared columns of the stream that the statement names, in the binder's arena; NULL if it
 * names anything else. */
TC_MUST_CHECK tc_status tc_statement_attempt_find_stream(tc_statement_attempt *run,
                                                         const tc_schema **out, tc_error *err);

/* Commits the rows of a plan, which has the statement's columns or all, in order and in one or more
 * pieces. Each is durable and visible once it is added to *committed. A slow COPY calls this with
 * whatever has arrived, a few times a second; it keeps nothing in the binder's arena. */
TC_MUST_CHECK tc_status tc_stream_copy(tc_statement_attempt *run, const tc_plan *rows,
                                       uint64_t *committed, tc_error *err);
/* stream_pipe.c: the same for the rows of standard input, as they arrive. Adds to the attempt's
 * count of rows. */
TC_MUST_CHECK tc_status tc_stream_copy_input(tc_statement_attempt *run, const tc_file_spec *spec,
                                             tc_error *err);
/* Call once if such a COPY fails in any way: adds the rows that stay to the error. */
void tc_stream_copy_blame(uint64_t committed, tc_error *err);

/* For any COPY FROM: refuses files that have a column which would be left out, unless the
 * statement lists its columns. */
TC_MUST_CHECK tc_status tc_copy_check_columns(const tc_statement_attempt *run,
                                              const tc_table *files, tc_error *err);
