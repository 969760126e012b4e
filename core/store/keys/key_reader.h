/* Reads the columns of a unique key from a table's segments, a page at a time. Single-threaded. */
#pragma once
#include "store/keys/key_range.h"
#include "store/segment/reader.h"

/* The members up to `keys` say what a visitor is shown. */
typedef struct {
    const tc_segment_entry *entry;
    uint32_t first_row;           /* of the page, in its segment */
    uint32_t picks[TC_PAGE_ROWS]; /* rows of the page */
    tc_builder keys;              /* of those rows */

    const tc_unique_key *key;
    tc_segment_reader reader;
    tc_segment *segment;
    tc_builder page, whole; /* the key's columns, and all */
} tc_key_reader;

typedef tc_status (*tc_key_visitor)(void *self, tc_key_reader *reader, tc_error *err);

/* `columns` are those of the key. Release is safe after a failure. */
TC_MUST_CHECK tc_status tc_key_reader_init(tc_key_reader *reader, tc_context *context,
                                           const tc_stored_table *table, const tc_unique_key *key,
                                           const tc_schema *columns, tc_error *err);
void tc_key_reader_release(tc_key_reader *reader);

/* Shows all keys of the segment that are within the range, and perhaps others. The range may be
 * NULL. */
TC_MUST_CHECK tc_status tc_key_reader_visit(tc_key_reader *reader, const tc_segment_entry *entry,
                                            const tc_key_range *range, tc_key_visitor visit,
                                            void *self, tc_error *err);
/* For a visitor: every column and row of the page, lent until it returns. */
TC_MUST_CHECK tc_status tc_key_reader_rows(tc_key_reader *reader, const tc_batch **out,
                                           tc_error *err);

/* Sets *is_proven if the segment's order and its neighbouring rows show that it has no key twice.
 * That mostly takes one column. */
TC_MUST_CHECK tc_status tc_key_reader_prove_unique(tc_key_reader *reader,
                                                   const tc_segment_entry *entry, bool *is_proven,
                                                   tc_error *err);
