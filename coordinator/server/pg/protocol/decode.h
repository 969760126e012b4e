/* Values in PostgreSQL's binary format. The bytes are not trusted. No I/O. */
#pragma once
#include "coordinator/server/pg/protocol/bytes.h"
#include "coordinator/server/pg/protocol/types.h"
#include "session/request.h"

/* Appends the spelling of a value of that type. */
TC_MUST_CHECK tc_status tc_pg_decode(uint32_t oid, tc_pg_bytes value, tc_buffer *out,
                                     tc_error *err);

/* Decodes COPY's binary format. Start with the columns and the budget. */
typedef struct {
    const tc_schema *columns;
    tc_memory *memory;
    const tc_pg_type **types; /* of the columns, or their elements; NULL before the header */
    tc_buffer spelling;
    bool is_past_trailer;
} tc_pg_row_decoder;

/* As `decode` in tc_copy_input. */
TC_MUST_CHECK tc_status tc_pg_decode_row(tc_pg_row_decoder *decoder, tc_pg_bytes bytes,
                                         tc_binary_row *out, tc_error *err);
void tc_pg_row_decoder_release(tc_pg_row_decoder *decoder);
