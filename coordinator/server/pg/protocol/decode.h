/* Values in PostgreSQL's binary format, to SQL's spelling. The bytes are not trusted. No I/O. */
#pragma once
#include "coordinator/server/pg/protocol/bytes.h"
#include "data/batch.h"

/* Appends the spelling of a value of that type. */
TC_MUST_CHECK tc_status tc_pg_decode(uint32_t oid, tc_pg_bytes value, tc_buffer *out,
                                     tc_error *err);

/* Turns COPY's binary format into its text format. Start with the columns and the two budgets. */
typedef struct {
    const tc_schema *columns;
    tc_buffer pending; /* the start of a row */
    tc_buffer cell;
    bool is_past_header, is_past_trailer;
} tc_pg_row_decoder;

/* The bytes may end anywhere. Appends the rows that they complete. */
TC_MUST_CHECK tc_status tc_pg_decode_rows(tc_pg_row_decoder *decoder, tc_pg_bytes bytes,
                                          tc_buffer *out, tc_error *err);
/* Fails if the input ended inside a row. */
TC_MUST_CHECK tc_status tc_pg_decode_end(const tc_pg_row_decoder *decoder, tc_error *err);
void tc_pg_row_decoder_release(tc_pg_row_decoder *decoder);
