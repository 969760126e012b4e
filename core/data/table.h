/* Anything that a query can scan. Immutable while a statement runs. */
#pragma once
#include "data/condition.h"
#include "data/source.h"

/* A split of a scan: part `index` of `count`. The parts are contiguous and in order; {0, 1} is
 * everything. */
typedef struct {
    uint32_t index, count;
} tc_split;

typedef struct {
    const uint32_t *columns; /* distinct; the others are not converted */
    size_t column_count;
    const tc_schema *schema; /* of those columns */
    tc_split split;
    /* Only a few thousand rows spread evenly over the split, for estimates: quick, best effort,
     * silent about bad rows, and not counted as scanned. */
    bool is_probe;
    /* Rows for which this is not true may be left out. May be NULL, else outlives the scan.
     * All splits of a scan must be given the same. */
    const tc_condition *condition;
} tc_scan_request;

/* Who can read a table's rows. */
typedef enum {
    TC_REACH_PRIVATE, /* this process: standard input */
    TC_REACH_SHARED,  /* every worker: they split it */
    TC_REACH_SHARDED, /* each worker its own part */
} tc_reach;

/* Which decoder reads a table's encoding. The numbers travel between processes. */
typedef enum {
    TC_TABLE_FILES,
    TC_TABLE_SHARDS,
    TC_TABLE_STORED,
} tc_table_kind;

typedef struct tc_table tc_table;

typedef struct {
    /* Caller owns *out. The table and the request's arrays must outlive it. Until the types are
     * final, a scan may fail with TC_RETRY_TYPES. */
    tc_status (*scan)(const tc_table *table, tc_context *context, const tc_scan_request *request,
                      tc_source **out, tc_error *err);
    /* Reads every cell and makes the types final. That may replace the schema, so earlier plans are
     * void. Called only while !has_final_types. */
    tc_status (*finalize_types)(tc_table *table, tc_context *context, tc_error *err);
    /* Appends what a worker needs to scan it. */
    tc_status (*encode)(const tc_table *table, tc_buffer *out, tc_error *err);
    /* Appends how a column is read, such as "day first", for DESCRIBE. May be NULL. */
    void (*describe_column)(const tc_table *table, size_t column, tc_buffer *out);
    /* The unit that a file gives for a column, such as "kPa", or NULL. May be NULL. */
    const char *(*unit_of)(const tc_table *table, size_t column);
    /* Sets err->place to the file and the line of a row in the last batch of a cursor of one of its
     * scans. May be NULL. */
    void (*place_row)(tc_cursor *cursor, size_t row, tc_error *err);
    void (*destroy)(tc_table *table);
    const struct tc_file_methods *files; /* formats/file_methods.h; NULL for other tables */
    bool can_prune; /* its scans are given a condition, to test with data/bounds.h */
} tc_table_methods;

/* First member of every concrete table. */
struct tc_table {
    const tc_table_methods *methods;
    tc_table_kind kind;
    const char *name; /* for EXPLAIN and messages */
    tc_schema schema;
    tc_reach reach;
    bool has_final_types; /* else the types were guessed from a sample */
    uint64_t bytes;       /* an estimate of its size */
};
