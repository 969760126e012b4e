/* Downloads the blocks of a scan before they are wanted, many to a request and on several
 * connections, since one short request at a time would leave the scan waiting on a store. */
#pragma once
#include "formats/source/input.h"

/* How far past its end a block may be read. */
#define TC_READ_AHEAD_OVERHANG 16384

/* Part of an input, which is cut into blocks from `begin` on. */
typedef struct {
    const tc_input *input;
    uint64_t begin, end;
    uint64_t position; /* of its first block in the scan */
} tc_input_range;

typedef struct tc_read_ahead tc_read_ahead;

/* Borrows the spans, which are in the order of their positions and not empty. */
TC_MUST_CHECK tc_status tc_read_ahead_start(const tc_context *context, const tc_input_range *spans,
                                            size_t count, size_t block_bytes, tc_read_ahead **out,
                                            tc_error *err);
/* Waits for a block and copies from its start. Thread-safe. Each block must be taken once, or the
 * reading abandoned: otherwise later ones never come. */
TC_MUST_CHECK tc_status tc_read_ahead_take(tc_read_ahead *ahead, uint64_t position, char *bytes,
                                           size_t length, tc_error *err);
/* Makes every wait fail with `cause`. */
void tc_read_ahead_abandon(tc_read_ahead *ahead, const tc_error *cause);
/* Accepts NULL. */
void tc_read_ahead_destroy(tc_read_ahead *ahead);
