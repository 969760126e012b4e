/* The segment files of one write transaction. A large segment gets a file of its own. Small ones
 * of one table lie end to end in a pack, so a small load makes one file and one sync however many
 * partitions and shards it touches. Single-threaded. */
#pragma once
#include <limits.h>

#include "store/write/load.h"

typedef struct tc_segment_files tc_segment_files;

typedef struct {
    uint64_t load; /* the transaction's id, which is in the names of its files */
    bool syncs;
    /* Creates the transaction's next file, and gives its number. `path` has room for PATH_MAX
     * bytes, and outlives *out. Called on any thread, but on one at a time. */
    tc_status (*create)(void *self, uint32_t *number, char *path, tc_file *out, tc_error *err);
    /* Gets the SegmentEntry of each segment of a load, in the order of a scan. */
    tc_status (*take)(void *self, uint64_t table, const char *entry, size_t length, uint32_t rows,
                      tc_error *err);
    void *self;
} tc_segment_files_owner;

/* Caller owns *out. */
TC_MUST_CHECK tc_status tc_segment_files_create(tc_context *context, tc_segment_files_owner owner,
                                                tc_segment_files **out, tc_error *err);
/* Leaves the files. Accepts NULL. */
void tc_segment_files_destroy(tc_segment_files *files);

/* All zero for the load of a statement. */
typedef struct {
    int64_t rank;        /* 0: the generation of the commit */
    uint64_t run;        /* 0: a new one */
    bool is_sorted;      /* the source is in the table's order, so a new run counts as merged */
    bool skips_sort;     /* that order is certain */
    int64_t written;     /* 0: now */
    size_t segment_rows; /* the most; 0: as many as memory allows */
    uint64_t known_rows; /* of the source; 0 if that is not known */
    /* A flush or a compaction: the table has these rows already. They may fall into any number of
     * partitions. */
    bool moves_rows;
    bool is_rewrite;   /* they are what a DELETE or an UPDATE leaves of a segment */
    uint32_t sequence; /* 0: by their order in the commit */
    tc_small_load small;
} tc_load_options;

/* Writes the rows of a source, which stays the caller's. They can be read at once. */
TC_MUST_CHECK tc_status tc_segment_files_load(tc_segment_files *files, uint64_t table,
                                              const tc_table_definition *definition,
                                              tc_bounds_encoding encoding, tc_source *rows,
                                              tc_load_options options, tc_error *err);
/* The same for one segment. */
TC_MUST_CHECK tc_status tc_segment_files_put(tc_segment_files *files, uint64_t table,
                                             const tc_segment_contents *contents,
                                             tc_load_options options, tc_error *err);
/* Syncs and closes the open pack, if any. Call it before the commit. */
TC_MUST_CHECK tc_status tc_segment_files_finish(tc_segment_files *files, tc_error *err);
