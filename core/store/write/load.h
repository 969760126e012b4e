/* Cuts any number of rows into segments, within the memory budget. */
#pragma once
#include "data/rows.h"
#include "store/segment/writer.h"

/* Bounds the files that a mistaken PARTITION BY can make. */
#define TC_MAX_LOAD_PARTITIONS 10000

/* Where the rows go in place of segments, if the whole source is within both limits. Those of one
 * place keep their order. */
typedef struct {
    size_t most_rows, most_bytes;
    tc_rows_visitor take; /* NULL: always make segments */
    void *self;
} tc_small_load;

typedef struct {
    const tc_table_definition *definition;
    tc_bounds_encoding encoding;
    /* Gets each segment, on any thread. The numbers count from 0 in the order of a scan, in which
     * the rows of one place keep the source's order from segment to segment. */
    tc_status (*take)(void *self, uint32_t number, const tc_segment_contents *contents,
                      tc_error *err);
    void *self;
    size_t segment_rows;       /* the most; 0: as many as memory allows */
    bool takes_any_partitions; /* lifts TC_MAX_LOAD_PARTITIONS */
    bool is_sorted;            /* the source, in the table's order */
    uint64_t known_rows;       /* of the source; 0 if that is not known */
    tc_small_load small;
} tc_load_target;

/* The source has the table's types, and stays the caller's. */
TC_MUST_CHECK tc_status tc_load(tc_context *context, tc_source *source,
                                const tc_load_target *target, tc_error *err);
