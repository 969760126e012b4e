/* A chunk has one encoding: a dictionary if its values repeat enough, else differences for
 * integers, else PLAIN. Timestamps go straight to differences. Pages are of version 1, which with
 * these encodings every current reader takes, Spark's vectorized one included. */
#include "output/parquet/leaf_writer.h"

#include <zlib.h>
#include <zstd.h>

#include "output/parquet/encodings.h"
#include "output/parquet/thrift_writer.h"

#define ZSTD_LEVEL 1
/* The size of zstd's context at that level, which does not grow with the input. */
#define ZSTD_BYTES ((size_t)600 << 10)
/* A dictionary is kept if its entries repeat this often on average, and fit in this many bytes. */
#define LEAST_REPEATS 4
#define MOST_DICTIONARY_BYTES ((size_t)1 << 20)
#define DICTIONARY_STEP 4096
#define MOST_PAGE_BYTES ((size_t)2000 << 20)

struct tc_leaf_writer {
    tc_memory *memory;
    ZSTD_CCtx *zstd;
    size_t charged;
    tc_buffer body, compressed;

    /* Of the current chunk. */
    const tc_leaf_type *type;
    size_t width; /* of a physical value */
    tc_leaf leaf;
    tc_key_table *dictionary; /* NULL if it has none */
    uint32_t *indexes;
    size_t index_capacity;
    tc_buffer *out;
    tc_leaf_summary *summary;
};

void tc_leaf_summary_release(tc_leaf_summary *summary)
{
    tc_free(summary->pages);
    tc_buffer_release(&summary->statistics);
    tc_buffer_release(&summary->column_index);
}

tc_status tc_leaf_writer_create(tc_memory *memory, tc_leaf_writer **out, tc_error *err)
{
    tc_leaf_writer *self = *out = tc_alloc(memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (tc_leaf_writer){memory, .body.memory = memory, .compressed.memory = memory,
                             .leaf.arena.memory = memory};
    TC_TRY(tc_memory_charge(memory, ZSTD_BYTES, err));
    self->charged = ZSTD_BYTES;
    self->zstd = ZSTD_createCCtx();
    return self->zstd ? TC_OK : tc_fail(err, TC_ERR_MEMORY, "out of memory");
}

static void drop_dictionary(tc_leaf_writer *self)
{
    tc_key_table_destroy(self->dictionary);
    self->dictionary = NULL;
}

void tc_leaf_writer_destroy(tc_leaf_writer *writer)
{
    if (!writer)
        return;
    ZSTD_freeCCtx(writer->zstd);
    tc_memory_refund(writer->memory, writer->charged);
    tc_buffer_release(&writer->body);
    tc_buffer_release(&writer->compressed);
    tc_arena_release(&writer->leaf.arena);
    drop_dictionary(writer);
    tc_free(writer->indexes);
    tc_free(writer);
}

static const void *value_at(const tc_leaf_writer *self, size_t index)
{
    return (const char *)self->leaf.values + index * self->width;
}

static const tc_batch *entries_of(const tc_leaf_writer *self)
{
    return tc_key_table_keys(self->dictionary);
}

/* Floats are keyed by their bits, so that both zeros survive. */
static tc_status try_dictionary(tc_leaf_writer *self, size_t count, tc_error *err)
{
    const bool is_bytes = tc_parquet_is_bytes(self->type->physical);
    const tc_field key = {"", is_bytes           ? TC_TYPE(BYTEA)
                              : self->width == 4 ? TC_TYPE(INT32)
                                                 : TC_TYPE(INT64)};
    TC_TRY(tc_grow(self->memory, &self->indexes, &self->index_capacity, count,
                   sizeof *self->indexes, err));
    TC_TRY(tc_key_table_create(self->memory, &(tc_schema){1, &key}, &self->dictionary, err));
    for (size_t at = 0, known = 0, bytes = 0; self->dictionary && at < count;
         at += DICTIONARY_STEP) {
        tc_vector values = {key.type, (void *)value_at(self, at), NULL};
        TC_TRY(tc_key_table_add(self->dictionary,
                                &(tc_batch){TC_MIN(count - at, DICTIONARY_STEP), 1, &values},
                                self->indexes + at, err));
        const tc_batch *entries = entries_of(self);
        for (; known < entries->rows; known++)
            bytes += is_bytes
                         ? sizeof(uint32_t) +
                               tc_string_length((const tc_string *)entries->columns->values + known)
                         : self->width;
        if (known > count / LEAST_REPEATS || bytes > MOST_DICTIONARY_BYTES)
            drop_dictionary(self);
    }
    return TC_OK;
}

static tc_status choose_encoding(tc_leaf_writer *self, tc_error *err)
{
    const tc_parquet_physical_type physical = self->type->physical;
    const size_t count = self->leaf.pages[self->leaf.page_count].value;
    if (count > 0 && physical != TC_PARQUET_BOOLEAN &&
        self->type->annotation.kind != TC_LOGICAL_TIMESTAMP)
        TC_TRY(try_dictionary(self, count, err));
    self->summary->encoding = self->dictionary ? TC_PARQUET_RLE_DICTIONARY
                              : physical == TC_PARQUET_INT32 || physical == TC_PARQUET_INT64
                                  ? TC_PARQUET_DELTA_BINARY_PACKED
                                  : TC_PARQUET_PLAIN;
    return TC_OK;
}

static void add_booleans(tc_buffer *out, const uint8_t *values, size_t count)
{
    const size_t length = (count + 7) / 8;
    uint8_t *bits = (uint8_t *)tc_buffer_reserve(out, length);
    if (!bits)
        return;
    memset(bits, 0, length);
    for (size_t i = 0; i < count; i++)
        bits[i / 8] |= (uint8_t)(values[i] << i % 8);
    tc_buffer_commit(out, length);
}

static void add_plain(tc_leaf_writer *self, const void *values, size_t count)
{
    const tc_string *strings = values;
    if (self->type->physical == TC_PARQUET_BOOLEAN) {
        add_booleans(&self->body, values, count);
    } else if (!tc_parquet_is_bytes(self->type->physical)) {
        tc_buffer_append(&self->body, values, count * self->width);
    } else {
        for (const tc_string *at = strings; at < strings + count; at++) {
            if (self->type->length == 0)
                tc_buffer_append(&self->body, &at->small.length, sizeof at->small.length);
            tc_buffer_append(&self->body, tc_string_bytes(at), tc_string_length(at));
        }
    }
}

/* With their length before them. Without `levels`, all are 1. */
static void add_levels(tc_buffer *out, const uint32_t *levels, size_t first, size_t count,
                       unsigned width)
{
    const size_t start = out->length;
    uint32_t length = 0;
    tc_buffer_append(out, &length, sizeof length);
    if (levels)
        tc_rle_append(out, levels + first, count, width);
    else
        tc_rle_append_run(out, 1, count, width);
    length = (uint32_t)(out->length - start - sizeof length);
    if (!out->failed)
        memcpy(out->data + start, &length, sizeof length);
}

/* Compresses the body, and appends it with its header. */
static tc_status add_page(tc_leaf_writer *self, int page_type, size_t count, tc_error *err)
{
    const tc_buffer *body = &self->body;
    const size_t start = self->out->length, bound = ZSTD_compressBound(body->length);
    const bool is_data = page_type == TC_PARQUET_DATA_PAGE;
    TC_TRY(tc_buffer_check(body, err));
    if (body->length > MOST_PAGE_BYTES || count > INT32_MAX)
        return tc_fail(err, TC_ERR_LIMIT, "a value of column \"%s\" is too large for Parquet",
                       self->type->name);
    char *stored = tc_buffer_reserve(&self->compressed, bound);
    TC_TRY(tc_buffer_check(&self->compressed, err));
    const size_t length =
        ZSTD_compressCCtx(self->zstd, stored, bound, body->data, body->length, ZSTD_LEVEL);
    if (ZSTD_isError(length))
        return tc_fail(err, TC_ERR_MEMORY, "zstd failed: %s", ZSTD_getErrorName(length));

    tc_thrift_struct header = {.out = self->out};
    tc_thrift_add_i32(&header, 1, page_type);
    tc_thrift_add_i32(&header, 2, (int32_t)body->length);
    tc_thrift_add_i32(&header, 3, (int32_t)length);
    tc_thrift_add_i32(&header, 4, (int32_t)crc32(0, (const uint8_t *)stored, (unsigned)length));
    tc_thrift_struct details = tc_thrift_add_struct(&header, is_data ? 5 : 7);
    tc_thrift_add_i32(&details, 1, (int32_t)count);
    tc_thrift_add_i32(&details, 2, is_data ? self->summary->encoding : TC_PARQUET_PLAIN);
    for (int id = 3; is_data && id <= 4; id++)
        tc_thrift_add_i32(&details, id, TC_PARQUET_RLE);
    tc_thrift_end(&details);
    tc_thrift_end(&header);
    self->summary->uncompressed_bytes += self->out->length - start + body->length;
    tc_buffer_append(self->out, stored, length);
    self->summary->bytes += self->out->length - start;
    tc_buffer_clear(&self->body);
    return tc_buffer_check(self->out, err);
}

static tc_status add_data_page(tc_leaf_writer *self, const tc_leaf_position *at, tc_error *err)
{
    const size_t levels = at[1].level - at->level, count = at[1].value - at->value;
    tc_leaf_summary *summary = self->summary;
    if (self->type->is_list)
        add_levels(&self->body, self->leaf.repetitions, at->level, levels, 1);
    add_levels(&self->body, self->leaf.definitions, at->level, levels, self->type->is_list ? 2 : 1);
    if (self->dictionary) {
        const uint8_t width = (uint8_t)(64 - __builtin_clzll((entries_of(self)->rows - 1) | 1));
        tc_buffer_append(&self->body, &width, 1);
        tc_rle_append(&self->body, self->indexes + at->value, count, width);
    } else if (summary->encoding == TC_PARQUET_DELTA_BINARY_PACKED) {
        tc_delta_append(&self->body, value_at(self, at->value), self->width, count);
    } else {
        add_plain(self, value_at(self, at->value), count);
    }
    const uint64_t offset = summary->bytes;
    TC_TRY(add_page(self, TC_PARQUET_DATA_PAGE, levels, err));
    summary->pages[summary->page_count++] =
        (tc_page_location){offset, (uint32_t)(summary->bytes - offset), at->row};
    return TC_OK;
}

/* Comparing strings is slow, so with a dictionary only the first of equal ones in a page counts. */
static tc_status find_bounds(tc_leaf_writer *self, tc_leaf_bounds *by_page, tc_error *err)
{
    const tc_leaf_position *pages = self->leaf.pages;
    uint32_t *seen_until = NULL; /* by entry: the number of pages up to the last that has it */
    if (self->dictionary && tc_parquet_is_bytes(self->type->physical) &&
        !(seen_until =
              tc_arena_alloc(&self->leaf.arena, entries_of(self)->rows, sizeof *seen_until, err)))
        return TC_ERR_MEMORY;
    for (uint32_t page = 0; page < self->leaf.page_count; page++) {
        const size_t first = pages[page].value, end = pages[page + 1].value;
        if (!seen_until)
            tc_leaf_bounds_add(&by_page[page], self->type, value_at(self, first), end - first);
        for (size_t i = first; seen_until && i < end; i++) {
            if (seen_until[self->indexes[i]] <= page) {
                seen_until[self->indexes[i]] = page + 1;
                tc_leaf_bounds_add(&by_page[page], self->type, value_at(self, i), 1);
            }
        }
    }
    return TC_OK;
}

static size_t nulls_between(const tc_leaf_position *from, const tc_leaf_position *to)
{
    return (to->level - from->level) - (to->value - from->value);
}

static void write_column_index(const tc_leaf_writer *self, const tc_leaf_bounds *by_page)
{
    const size_t count = self->leaf.page_count;
    tc_thrift_struct index = {.out = &self->summary->column_index};
    tc_thrift_add_list(&index, 1, TC_THRIFT_TRUE, count);
    for (size_t i = 0; i < count; i++)
        tc_varint_append(index.out, by_page[i].has_values ? TC_THRIFT_FALSE : TC_THRIFT_TRUE);
    for (int id = 2; id <= 3; id++) {
        tc_thrift_add_list(&index, id, TC_THRIFT_BINARY, count);
        for (size_t i = 0; i < count; i++)
            tc_leaf_bound_append(&by_page[i], self->type, id == 3, index.out);
    }
    tc_thrift_add_i32(&index, 4, 0); /* the pages are in no promised order */
    tc_thrift_add_list(&index, 5, TC_THRIFT_I64, count);
    for (const tc_leaf_position *at = self->leaf.pages; at < self->leaf.pages + count; at++)
        tc_zigzag_append(index.out, (int64_t)nulls_between(at, at + 1));
    tc_thrift_end(&index);
}

static tc_status write_statistics(tc_leaf_writer *self, tc_error *err)
{
    const tc_leaf_type *type = self->type;
    const size_t count = self->leaf.page_count;
    const bool is_ordered =
        type->value_type.id != TC_TYPE_JSONB && type->type.id != TC_TYPE_GEOMETRY;
    tc_leaf_bounds all = {0},
                   *by_page = tc_arena_alloc(&self->leaf.arena, count, sizeof *by_page, err);
    if (!by_page)
        return TC_ERR_MEMORY;
    if (is_ordered)
        TC_TRY(find_bounds(self, by_page, err));
    for (size_t i = 0; i < count; i++)
        tc_leaf_bounds_merge(&all, type, &by_page[i]);

    tc_thrift_struct statistics = {.out = &self->summary->statistics};
    tc_thrift_add_i64(&statistics, 3, nulls_between(self->leaf.pages, self->leaf.pages + count));
    for (int id = 5; all.has_values && !all.has_nan && id <= 6; id++) {
        tc_thrift_add_field(&statistics, id, TC_THRIFT_BINARY);
        tc_leaf_bound_append(&all, type, id == 5, statistics.out);
    }
    if (!all.has_nan && (type->physical == TC_PARQUET_FLOAT || type->physical == TC_PARQUET_DOUBLE))
        tc_thrift_add_i64(&statistics, 9, 0); /* nan_count */
    tc_thrift_end(&statistics);
    if (is_ordered && !all.has_nan)
        write_column_index(self, by_page);
    TC_TRY(tc_buffer_check(statistics.out, err));
    return tc_buffer_check(&self->summary->column_index, err);
}

tc_status tc_leaf_writer_write(tc_leaf_writer *writer, const tc_leaf_type *type,
                               const tc_vector *column, size_t rows, tc_buffer *out,
                               tc_leaf_summary *summary, tc_error *err)
{
    const tc_leaf *leaf = &writer->leaf;
    writer->type = type;
    writer->width = tc_parquet_physical_width(type->physical);
    writer->out = out;
    writer->summary = summary;
    summary->bytes = summary->uncompressed_bytes = summary->page_count = 0;
    tc_buffer_clear(&summary->statistics);
    tc_buffer_clear(&summary->column_index);
    drop_dictionary(writer);
    TC_TRY(tc_leaf_fill(&writer->leaf, type, column, rows, err));
    summary->levels = leaf->pages[leaf->page_count].level;
    TC_TRY(tc_grow(writer->memory, &summary->pages, &summary->page_capacity, leaf->page_count,
                   sizeof *summary->pages, err));
    TC_TRY(choose_encoding(writer, err));
    if (writer->dictionary) {
        const tc_batch *entries = entries_of(writer);
        add_plain(writer, entries->columns->values, entries->rows);
        TC_TRY(add_page(writer, TC_PARQUET_DICTIONARY_PAGE, entries->rows, err));
    }
    for (size_t i = 0; i < leaf->page_count; i++)
        TC_TRY(add_data_page(writer, &leaf->pages[i], err));
    return write_statistics(writer, err);
}
