/* Page statistics: a segment's series cut into tiles, and a digest of each number column in each.
 * A series is a stretch of rows that agree in the columns that the order puts before the time. */
#pragma once
#include "sample/tile.h"
#include "store/segment.h"
#include "store/segment_writer.h"

typedef struct {
    uint32_t time_column;
    size_t key_count; /* the first columns of the segment's order */
    tc_tile *tiles;
    size_t count; /* 0 if the segment has none */
} tc_tiling;

/* Free out->tiles, also after a failure. */
TC_MUST_CHECK tc_status tc_tiling_make(tc_memory *memory, const tc_segment_draft *draft,
                                       tc_tiling *out, tc_error *err);
/* Appends the column's tiles or digests, if it has either, and says which. Check `out` after. */
tc_section_kind tc_tiling_encode(const tc_tiling *tiling, const tc_segment_draft *draft,
                                 uint32_t column, tc_text *out);

/* Both check what they read, and allocate in `arena`. */

/* There are no tiles unless they are of this time column. */
TC_MUST_CHECK tc_status tc_tiling_read(tc_segment_reader *reader, const tc_segment *segment,
                                       uint32_t time_column, tc_arena *arena, tc_tiling *out,
                                       tc_error *err);
/* One for each tile, or NULL if the column has none. */
TC_MUST_CHECK tc_status tc_digests_read(tc_segment_reader *reader, const tc_segment *segment,
                                        const tc_tiling *tiling, uint32_t column, tc_arena *arena,
                                        const tc_digest **out, tc_error *err);

/* The number of the tile that holds a row. */
size_t tc_tiling_find(const tc_tiling *tiling, uint64_t row);

/* Readies a builder for the pages that hold a tile. Its first row will be at first_row %
 * TC_PAGE_ROWS. */
TC_MUST_CHECK tc_status tc_tile_reserve(const tc_segment *segment, const tc_tile *tile,
                                        tc_builder *out, tc_error *err);
/* Fills in the tile's rows of the table's `column`. Evenly spaced times need no page. */
TC_MUST_CHECK tc_status tc_tile_read(tc_segment_reader *reader, tc_segment *segment,
                                     const tc_tiling *tiling, const tc_tile *tile, uint32_t column,
                                     tc_builder *out, size_t out_column, tc_error *err);

/* TC_ERR_DATA, with the file's name. */
TC_MUST_CHECK tc_status tc_tiling_damaged(const tc_segment_reader *reader, tc_error *err);

/* Compares all of a segment's statistics with its rows. */
TC_MUST_CHECK tc_status tc_tiling_check(tc_segment_reader *reader, tc_segment *segment,
                                        tc_error *err);
