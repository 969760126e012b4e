/* The content of a WAL record. A record is one commit, and consists of entries. An entry is its
 * kind (1 byte), a name that ends with NUL, the length of its content (8 bytes), and the content.
 */
#pragma once
#include "base/message.h"
#include "data/batch/builder.h"
#include "data/rows.h"

/* The numbers are stored: append only. 6 to 13 occur only in format version 1. */
typedef enum {
    TC_WAL_DEFINE = 1, /* a StreamDefinition, which replaces any function of its name */
    TC_WAL_DROP,
    TC_WAL_DROP_FUNCTION,
    TC_WAL_ACTIVATE,
    TC_WAL_DEACTIVATE,
    TC_WAL_PUT_TABLE = 14, /* a TableEntry */
    TC_WAL_DROP_TABLE,     /* the table's id */
    TC_WAL_APPEND,         /* a tc_append_header, then batches */
    TC_WAL_SEGMENTS,       /* a SegmentDelta */
    TC_WAL_DROP_RANGE,     /* a RangeDrop */
    TC_WAL_DECLARE,        /* a Declaration, as for the next */
    TC_WAL_UNDECLARE,
    TC_WAL_GARBAGE,   /* a Garbage */
    TC_WAL_COLLECTED, /* a generation: all that died up to it is deleted */
} tc_wal_entry_kind;

typedef struct {
    uint64_t table;
    int64_t generation; /* 0 for that of the record */
    int64_t time;       /* of the commit, on the wall clock */
} tc_append_header;

typedef struct {
    tc_wal_entry_kind kind;
    const char *name, *bytes;
    uint64_t length;
} tc_wal_entry;

/* An entry's content is what is appended to the record between these two calls. */
size_t tc_wal_entry_begin(tc_buffer *record, tc_wal_entry_kind kind, const char *name);
void tc_wal_entry_end(tc_buffer *record, size_t begun);
void tc_wal_entry_add(tc_buffer *record, tc_wal_entry entry);
void tc_wal_entry_add_message(tc_buffer *record, tc_wal_entry_kind kind, const char *name,
                              const ProtobufCMessage *message);
/* Appends any number of rows as batches. */
TC_MUST_CHECK tc_status tc_wal_put_batches(tc_buffer *out, const tc_batch *rows, tc_error *err);

/* The readers do not trust the bytes. */

TC_MUST_CHECK tc_status tc_wal_visit_entries(const char *bytes, size_t length,
                                             tc_status (*take)(void *self, tc_wal_entry entry,
                                                               tc_error *err),
                                             void *self, tc_error *err);
/* Moves the first `size` bytes of the entry's content to *out. */
TC_MUST_CHECK tc_status tc_wal_entry_take(tc_wal_entry *entry, void *out, size_t size,
                                          tc_error *err);
/* Shows the batches that are the rest of the entry's content. */
TC_MUST_CHECK tc_status tc_wal_visit_batches(tc_wal_entry entry, const tc_schema *schema,
                                             tc_memory *memory, tc_rows_visitor visit, void *self,
                                             tc_error *err);

#define tc_fail_malformed_record(err) \
    tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED, "malformed record")
