/* What the catalog knows of a segment: enough to find it, check it, and often to skip it. */
#pragma once
#include "store/stats/zone_map.h"
#include "store/table/placement.h"

#define TC_MAX_SEGMENT_ROWS (UINT32_C(1) << 24)
/* In the id of a run whose segments follow one another in the table's order. The segments of a
 * load are sorted each for itself. No load has this bit in its id. */
#define TC_RUN_IS_MERGED (UINT64_C(1) << 63)

typedef struct {
    uint64_t load; /* drawn at random by the statement that wrote it */
    uint32_t number;
} tc_segment_id;

typedef struct {
    char text[32];
} tc_segment_name;

/* The name of its file. */
tc_segment_name tc_segment_name_of(tc_segment_id id);
/* False for any other name. */
bool tc_segment_name_parse(const char *name, tc_segment_id *out);

typedef struct {
    uint32_t null_count;
    tc_zone_map zone_map;
} tc_column_summary;

typedef struct {
    tc_segment_id id; /* of its file; a segment in memory has load 0 */
    uint64_t offset;  /* in that file */
    bool is_packed;   /* else it is the whole file */
    const char *data; /* the bytes of a segment in memory; else NULL */
    tc_place place;
    uint32_t rows; /* at least 1 */
    uint64_t bytes, footer_checksum;
    int64_t rank;      /* the generation of its newest rows; 0 until it is committed */
    uint32_t sequence; /* orders the segments of one rank; 0 until it is committed */
    uint64_t run;      /* the same for segments of a place that were written together */
    int64_t written;   /* when its newest rows were flushed or loaded; 0 if that is not known */
    const tc_column_summary *columns; /* one for each of the table's present columns */
    /* Where each of those lies among the `stored_count` that were written, or TC_NO_TABLE_COLUMN if
     * it was added later. NULL if the segment has just the present columns. */
    const uint32_t *stored_at;
    uint32_t stored_count;
    ProtobufCBinaryData message; /* the SegmentEntry that says all this */
} tc_segment_entry;

/* False for a column that was added after the segment was written. It reads as one value. */
static inline bool tc_segment_stores_column(const tc_segment_entry *entry, uint32_t column)
{
    return !entry->stored_at || entry->stored_at[column] != TC_NO_TABLE_COLUMN;
}

typedef struct {
    const tc_segment_entry *const *items;
    size_t count;
} tc_segment_list;

/* The bytes are not trusted. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_segment_entry_decode(const tc_table_definition *definition,
                                                const void *bytes, size_t length, tc_arena *arena,
                                                tc_segment_entry *out, tc_error *err);

/* Appends the SegmentEntry of a segment with this footer. Of *entry it reads all but the rows
 * and the columns. */
TC_MUST_CHECK tc_status tc_segment_entry_encode(const tc_table_definition *definition,
                                                const tc_segment_entry *entry,
                                                const Tercet__SegmentFooter *footer,
                                                tc_arena *arena, tc_buffer *out, tc_error *err);
