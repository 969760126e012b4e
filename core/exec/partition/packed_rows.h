/* A batch in a few bytes a row, as the gather holds it and the shuffle sends it. Unlike a stored
 * page, any row can be read without the others. */
#pragma once
#include "exec/partition/packed_column.h"

/* A view of 1 to TC_BATCH_ROWS rows. */
typedef struct {
    size_t rows, width;
    tc_packed_column *columns;
} tc_packed_rows;

/* Room for one packed batch at a time, always of the same types. Single-threaded. One that only
 * packs may start with {.bytes.memory = budget}. */
typedef struct {
    tc_packed_rows packed;
    tc_buffer bytes;
    tc_builder plain;
    bool is_for_network; /* then it spends a little more time, to save about a byte a row */
} tc_row_packer;

/* Release is safe after a failure, and on a zeroed packer. */
TC_MUST_CHECK tc_status tc_row_packer_init(tc_row_packer *packer, tc_memory *memory,
                                           const tc_schema *schema, tc_error *err);
void tc_row_packer_release(tc_row_packer *packer);

/* Both set packer->packed, which borrows from their input. */
TC_MUST_CHECK tc_status tc_row_packer_pack(tc_row_packer *packer, const tc_batch *rows,
                                           tc_error *err);
/* Checks what tc_packed_rows_encode wrote, without unpacking it. The bytes need no alignment and
 * are not trusted. *used is the number of bytes read. */
TC_MUST_CHECK tc_status tc_row_packer_decode(tc_row_packer *packer, const void *bytes,
                                             size_t length, size_t *used, tc_error *err);

/* At least as many bytes as a copy or the encoding takes. */
size_t tc_packed_rows_bytes(const tc_packed_rows *packed);
/* Appends to `out`; check it afterwards. */
void tc_packed_rows_encode(const tc_packed_rows *packed, tc_buffer *out);
/* A deep copy, allocated in `arena`. */
TC_MUST_CHECK tc_status tc_packed_rows_copy(const tc_packed_rows *packed, tc_arena *arena,
                                            tc_packed_rows *out, tc_error *err);
bool tc_packed_rows_have_nulls(const tc_packed_rows *packed, size_t column);

/* Replaces the contents of *out with all the rows. Long strings stay borrowed. */
TC_MUST_CHECK tc_status tc_packed_rows_unpack(const tc_packed_rows *packed, tc_builder *out,
                                              tc_error *err);
