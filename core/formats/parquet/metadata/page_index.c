#include "formats/parquet/metadata/page_index.h"

static bool read_location(tc_parquet_page_walk *walk)
{
    walk->next_offset = walk->chunk_end;
    walk->next_row = walk->rows;
    if (walk->left == 0)
        return true;
    walk->left--;
    TC_THRIFT_FIELDS (&walk->in, TC_THRIFT_STRUCT, field) {
        if (field.id == 1)
            walk->next_offset = tc_thrift_count(&walk->in, field.type, walk->chunk_end);
        else if (field.id == 3)
            walk->next_row = tc_thrift_count(&walk->in, field.type, walk->rows);
        else
            tc_thrift_skip(&walk->in, field.type);
    }
    return !walk->in.failed && walk->next_offset >= walk->offset &&
           walk->next_row >= walk->first_row;
}

bool tc_parquet_page_walk_open(tc_parquet_page_walk *walk, tc_byte_range index,
                               const tc_parquet_chunk *chunk, uint64_t rows)
{
    *walk = (tc_parquet_page_walk){.in.bytes = index,
                                   .chunk_end = chunk->pages.offset + chunk->pages.length,
                                   .rows = rows,
                                   .offset = chunk->pages.offset};
    TC_THRIFT_FIELDS (&walk->in, TC_THRIFT_STRUCT, field) {
        if (field.id == 1) {
            walk->left = tc_thrift_list(&walk->in, field.type, &field.type);
            return field.type == TC_THRIFT_STRUCT && read_location(walk) && walk->next_row == 0;
        }
        tc_thrift_skip(&walk->in, field.type);
    }
    return false;
}

bool tc_parquet_page_walk_next(tc_parquet_page_walk *walk)
{
    walk->offset = walk->next_offset;
    walk->first_row = walk->next_row;
    return read_location(walk);
}

bool tc_parquet_statistics_walk_open(tc_parquet_statistics_walk *walk, tc_byte_range index,
                                     size_t pages)
{
    tc_thrift in = {.bytes = index};
    *walk = (tc_parquet_statistics_walk){0};
    TC_THRIFT_FIELDS (&in, TC_THRIFT_STRUCT, field) {
        __typeof__(walk->mins) *list = field.id == 1   ? &walk->null_pages
                                       : field.id == 2 ? &walk->mins
                                       : field.id == 3 ? &walk->maxes
                                       : field.id == 5 ? &walk->null_counts
                                       : field.id == 8 ? &walk->nan_counts
                                                       : NULL;
        if (list) {
            list->in = in;
            if (tc_thrift_list(&list->in, field.type, &list->type) != pages)
                return false;
        }
        tc_thrift_skip(&in, field.type);
    }
    return !in.failed && walk->null_pages.type && walk->mins.type && walk->maxes.type;
}

bool tc_parquet_statistics_walk_next(tc_parquet_statistics_walk *walk, tc_parquet_statistics *out)
{
    const bool lacks_bounds = tc_thrift_integer(&walk->null_pages.in, walk->null_pages.type) == 1;
    *out = (tc_parquet_statistics){.min = tc_thrift_binary(&walk->mins.in, walk->mins.type),
                                   .max = tc_thrift_binary(&walk->maxes.in, walk->maxes.type),
                                   .null_count = -1,
                                   .nan_count = -1};
    /* Only the count says that all are NULL: some writers flag a page that has no statistics. */
    if (lacks_bounds)
        out->min = out->max = (tc_byte_range){0};
    if (walk->null_counts.type)
        out->null_count = tc_thrift_integer(&walk->null_counts.in, walk->null_counts.type);
    if (walk->nan_counts.type)
        out->nan_count = tc_thrift_integer(&walk->nan_counts.in, walk->nan_counts.type);
    return !walk->null_pages.in.failed && !walk->mins.in.failed && !walk->maxes.in.failed &&
           !walk->null_counts.in.failed && !walk->nan_counts.in.failed;
}
