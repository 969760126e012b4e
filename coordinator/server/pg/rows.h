/* Sending a result. These wait while the client is slow to read, and so buffer little. */
#pragma once
#include "coordinator/server/pg/transport/socket.h"
#include "session/session.h"

void tc_pg_describe_rows(tc_buffer *out, const tc_schema *columns, tc_pg_formats formats);

/* Rows [first, first + count) of the result. */
TC_MUST_CHECK tc_status tc_pg_send_rows(tc_pg_socket *socket, const tc_result *result,
                                        tc_pg_formats formats, uint64_t first, uint64_t count,
                                        tc_error *err);
/* The whole result of COPY TO STDOUT. */
TC_MUST_CHECK tc_status tc_pg_send_copy(tc_pg_socket *socket, const tc_result *result,
                                        tc_error *err);
/* Starts a COPY: `type` is 'G' for in, and 'H' for out. */
void tc_pg_begin_copy(tc_buffer *out, char type, size_t column_count, bool is_binary);
