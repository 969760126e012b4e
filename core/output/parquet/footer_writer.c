#include "output/parquet/footer_writer.h"

#include "output/json.h"
#include "output/parquet/thrift_writer.h"

#define ABSENT (-1)
#define TYPE_ORDER 1

typedef struct {
    size_t offset, length; /* in one of the footer's buffers */
} part;

struct tc_written_chunk {
    uint64_t rows, offset, uncompressed_bytes, bytes;
    part metadata, column_index, offset_index;
};

tc_footer_writer tc_footer_writer_start(tc_memory *memory, const tc_leaf_type *columns,
                                        size_t width)
{
    return (tc_footer_writer){columns,
                              width,
                              TC_PARQUET_MAGIC_BYTES,
                              .column_indexes.memory = memory,
                              .offset_indexes.memory = memory,
                              .chunk_metadata.memory = memory};
}

void tc_footer_writer_release(tc_footer_writer *footer)
{
    tc_buffer_release(&footer->column_indexes);
    tc_buffer_release(&footer->offset_indexes);
    tc_buffer_release(&footer->chunk_metadata);
    tc_free(footer->chunks);
}

static part add_chunk_metadata(tc_buffer *out, const tc_leaf_type *type,
                               const tc_leaf_summary *chunk, uint64_t offset)
{
    const char *const path[] = {type->name, "list", "element"};
    const int encodings[] = {TC_PARQUET_RLE, chunk->encoding, TC_PARQUET_PLAIN};
    const bool has_dictionary = chunk->encoding == TC_PARQUET_RLE_DICTIONARY;
    const size_t start = out->length, depth = type->is_list ? 3 : 1,
                 encoding_count = has_dictionary ? 3 : 2;
    tc_thrift_struct metadata = {.out = out};
    tc_thrift_add_i32(&metadata, 1, (int32_t)type->physical);
    tc_thrift_add_list(&metadata, 2, TC_THRIFT_I32, encoding_count);
    for (size_t i = 0; i < encoding_count; i++)
        tc_zigzag_append(out, encodings[i]);
    tc_thrift_add_list(&metadata, 3, TC_THRIFT_BINARY, depth);
    for (size_t i = 0; i < depth; i++)
        tc_thrift_binary_append(out, path[i], strlen(path[i]));
    tc_thrift_add_i32(&metadata, 4, TC_PARQUET_ZSTD);
    tc_thrift_add_i64(&metadata, 5, chunk->levels);
    tc_thrift_add_i64(&metadata, 6, chunk->uncompressed_bytes);
    tc_thrift_add_i64(&metadata, 7, chunk->bytes);
    tc_thrift_add_i64(&metadata, 9, offset + chunk->pages->offset);
    if (has_dictionary)
        tc_thrift_add_i64(&metadata, 11, offset);
    tc_thrift_add_field(&metadata, 12, TC_THRIFT_STRUCT);
    tc_buffer_append(out, chunk->statistics.data, chunk->statistics.length);
    tc_thrift_end(&metadata);
    return (part){start, out->length - start};
}

static part add_offset_index(tc_buffer *out, const tc_leaf_summary *chunk, uint64_t offset)
{
    const size_t start = out->length;
    tc_thrift_struct index = {.out = out};
    tc_thrift_add_list(&index, 1, TC_THRIFT_STRUCT, chunk->page_count);
    for (const tc_page_location *at = chunk->pages; at < chunk->pages + chunk->page_count; at++) {
        tc_thrift_struct location = {.out = out};
        tc_thrift_add_i64(&location, 1, offset + at->offset);
        tc_thrift_add_i32(&location, 2, (int32_t)at->bytes);
        tc_thrift_add_i64(&location, 3, at->first_row);
        tc_thrift_end(&location);
    }
    tc_thrift_end(&index);
    return (part){start, out->length - start};
}

tc_status tc_footer_writer_add(tc_footer_writer *footer, uint64_t rows,
                               const tc_leaf_summary *chunks, tc_error *err)
{
    TC_TRY(tc_grow(footer->chunk_metadata.memory, &footer->chunks, &footer->chunk_capacity,
                   footer->chunk_count + footer->width, sizeof *footer->chunks, err));
    for (size_t i = 0; i < footer->width; i++) {
        const tc_leaf_summary *chunk = &chunks[i];
        footer->chunks[footer->chunk_count++] = (struct tc_written_chunk){
            rows,
            footer->offset,
            chunk->uncompressed_bytes,
            chunk->bytes,
            add_chunk_metadata(&footer->chunk_metadata, &footer->columns[i], chunk, footer->offset),
            {footer->column_indexes.length, chunk->column_index.length},
            add_offset_index(&footer->offset_indexes, chunk, footer->offset)};
        tc_buffer_append(&footer->column_indexes, chunk->column_index.data,
                         chunk->column_index.length);
        footer->offset += chunk->bytes;
    }
    footer->rows += rows;
    TC_TRY(tc_buffer_check(&footer->column_indexes, err));
    TC_TRY(tc_buffer_check(&footer->offset_indexes, err));
    return tc_buffer_check(&footer->chunk_metadata, err);
}

/* For older readers. Their times are all instants. */
static int converted_type(const tc_parquet_annotation *note)
{
    switch (note->kind) {
    case TC_LOGICAL_STRING:
        return TC_CONVERTED_UTF8;
    case TC_LOGICAL_JSON:
        return TC_CONVERTED_JSON;
    case TC_LOGICAL_LIST:
        return TC_CONVERTED_LIST;
    case TC_LOGICAL_DECIMAL:
        return TC_CONVERTED_DECIMAL;
    case TC_LOGICAL_DATE:
        return TC_CONVERTED_DATE;
    case TC_LOGICAL_INTEGER:
        return note->bits == 8 ? TC_CONVERTED_INT_8 : TC_CONVERTED_INT_16;
    default:
        return note->is_instant ? TC_CONVERTED_TIMESTAMP_MICROS : ABSENT;
    }
}

/* The last fields of a SchemaElement. */
static void annotate(tc_thrift_struct *element, const tc_parquet_annotation *note)
{
    if (note->kind == TC_LOGICAL_NONE)
        return;
    if (converted_type(note) != ABSENT)
        tc_thrift_add_i32(element, 6, converted_type(note));
    if (note->kind == TC_LOGICAL_DECIMAL) {
        tc_thrift_add_i32(element, 7, (int32_t)note->scale);
        tc_thrift_add_i32(element, 8, (int32_t)note->precision);
    }
    tc_thrift_struct logical = tc_thrift_add_struct(element, 10);
    tc_thrift_struct parameters = tc_thrift_add_struct(&logical, note->kind);
    if (note->kind == TC_LOGICAL_DECIMAL) {
        tc_thrift_add_i32(&parameters, 1, (int32_t)note->scale);
        tc_thrift_add_i32(&parameters, 2, (int32_t)note->precision);
    } else if (note->kind == TC_LOGICAL_INTEGER) {
        tc_thrift_add_field(&parameters, 1, TC_THRIFT_BYTE);
        tc_buffer_append(parameters.out, &(uint8_t){(uint8_t)note->bits}, 1);
        tc_thrift_add_boolean(&parameters, 2, true);
    } else if (note->unit) {
        tc_thrift_add_boolean(&parameters, 1, note->is_instant);
        tc_thrift_add_choice(&parameters, 2, note->unit);
    }
    tc_thrift_end(&parameters);
    tc_thrift_end(&logical);
}

static void add_schema_group(tc_buffer *out, const char *name, int repetition, size_t children,
                             int logical)
{
    tc_thrift_struct element = {.out = out};
    tc_thrift_add_i32(&element, 3, repetition);
    tc_thrift_add_text(&element, 4, name);
    tc_thrift_add_i32(&element, 5, (int32_t)children);
    annotate(&element, &(tc_parquet_annotation){.kind = logical});
    tc_thrift_end(&element);
}

static void add_schema(const tc_footer_writer *self, tc_thrift_struct *footer)
{
    const tc_leaf_type *end = self->columns + self->width;
    size_t count = 1;
    for (const tc_leaf_type *at = self->columns; at < end; at++)
        count += at->is_list ? 3 : 1;
    tc_thrift_add_list(footer, 2, TC_THRIFT_STRUCT, count);
    add_schema_group(footer->out, "schema", TC_PARQUET_REQUIRED, self->width, TC_LOGICAL_NONE);
    for (const tc_leaf_type *at = self->columns; at < end; at++) {
        if (at->is_list) {
            add_schema_group(footer->out, at->name, TC_PARQUET_OPTIONAL, 1, TC_LOGICAL_LIST);
            add_schema_group(footer->out, "list", TC_PARQUET_REPEATED, 1, TC_LOGICAL_NONE);
        }
        tc_thrift_struct element = {.out = footer->out};
        tc_thrift_add_i32(&element, 1, (int32_t)at->physical);
        if (at->length > 0)
            tc_thrift_add_i32(&element, 2, (int32_t)at->length);
        tc_thrift_add_i32(&element, 3, TC_PARQUET_OPTIONAL);
        tc_thrift_add_text(&element, 4, at->is_list ? "element" : at->name);
        annotate(&element, &at->annotation);
        tc_thrift_end(&element);
    }
}

static void add_row_group(const tc_footer_writer *self, const struct tc_written_chunk *chunks,
                          tc_buffer *out)
{
    uint64_t uncompressed_bytes = 0, bytes = 0;
    tc_thrift_struct group = {.out = out};
    tc_thrift_add_list(&group, 1, TC_THRIFT_STRUCT, self->width);
    for (const struct tc_written_chunk *at = chunks; at < chunks + self->width; at++) {
        tc_thrift_struct chunk = {.out = out};
        tc_thrift_add_i64(&chunk, 2, 0); /* file_offset, which is deprecated but required */
        tc_thrift_add_field(&chunk, 3, TC_THRIFT_STRUCT);
        tc_buffer_append(out, self->chunk_metadata.data + at->metadata.offset, at->metadata.length);
        tc_thrift_add_i64(&chunk, 4,
                          self->offset + self->column_indexes.length + at->offset_index.offset);
        tc_thrift_add_i32(&chunk, 5, (int32_t)at->offset_index.length);
        if (at->column_index.length > 0) {
            tc_thrift_add_i64(&chunk, 6, self->offset + at->column_index.offset);
            tc_thrift_add_i32(&chunk, 7, (int32_t)at->column_index.length);
        }
        tc_thrift_end(&chunk);
        uncompressed_bytes += at->uncompressed_bytes;
        bytes += at->bytes;
    }
    tc_thrift_add_i64(&group, 2, uncompressed_bytes);
    tc_thrift_add_i64(&group, 3, chunks->rows);
    tc_thrift_add_i64(&group, 5, chunks->offset);
    tc_thrift_add_i64(&group, 6, bytes);
    tc_thrift_end(&group);
}

/* GeoParquet's description of the geometries; nothing if there are none. */
static void describe_geometries(const tc_footer_writer *self, tc_buffer *json)
{
    for (const tc_leaf_type *at = self->columns; at < self->columns + self->width; at++) {
        if (at->type.id != TC_TYPE_GEOMETRY)
            continue;
        if (json->length == 0) {
            tc_buffer_add(json, "{\"version\":\"1.1.0\",\"primary_column\":");
            tc_json_add_string(at->name, strlen(at->name), json);
            tc_buffer_add(json, ",\"columns\":{");
        } else {
            tc_buffer_add(json, ",");
        }
        tc_json_add_string(at->name, strlen(at->name), json);
        tc_buffer_add(json, ":{\"encoding\":\"WKB\",\"geometry_types\":[]}");
    }
    if (json->length > 0)
        tc_buffer_add(json, "}}");
}

static void add_pair(tc_buffer *out, const char *prefix, const char *key, const char *value)
{
    tc_thrift_struct pair = {.out = out};
    tc_thrift_add_field(&pair, 1, TC_THRIFT_BINARY);
    tc_varint_append(out, strlen(prefix) + strlen(key));
    tc_buffer_add(out, prefix);
    tc_buffer_add(out, key);
    tc_thrift_add_text(&pair, 2, value);
    tc_thrift_end(&pair);
}

static void add_pairs(const tc_footer_writer *self, tc_thrift_struct *footer)
{
    tc_buffer geo = {.memory = footer->out->memory};
    describe_geometries(self, &geo);
    size_t count = geo.length > 0;
    for (size_t i = 0; i < self->width; i++)
        count += self->columns[i].is_noted;
    if (count > 0)
        tc_thrift_add_list(footer, 5, TC_THRIFT_STRUCT, count);
    if (geo.length > 0)
        add_pair(footer->out, "", "geo", geo.data);
    for (const tc_leaf_type *at = self->columns; at < self->columns + self->width; at++)
        if (at->is_noted)
            add_pair(footer->out, TC_PARQUET_TYPE_KEY, at->name, tc_type_name(at->type));
    footer->out->failed |= geo.failed;
    tc_buffer_release(&geo);
}

static void add_footer(const tc_footer_writer *self, tc_buffer *out)
{
    tc_thrift_struct footer = {.out = out};
    tc_thrift_add_i32(&footer, 1, 1); /* the version */
    add_schema(self, &footer);
    tc_thrift_add_i64(&footer, 3, self->rows);
    tc_thrift_add_list(&footer, 4, TC_THRIFT_STRUCT, self->chunk_count / self->width);
    for (size_t i = 0; i < self->chunk_count; i += self->width)
        add_row_group(self, &self->chunks[i], out);
    add_pairs(self, &footer);
    tc_thrift_add_text(&footer, 6, "tercet version " TERCET_VERSION);
    tc_thrift_add_list(&footer, 7, TC_THRIFT_STRUCT, self->width);
    for (size_t i = 0; i < self->width; i++) {
        tc_thrift_struct order = {.out = out};
        const tc_thrift_struct empty = tc_thrift_add_struct(&order, TYPE_ORDER);
        tc_thrift_end(&empty);
        tc_thrift_end(&order);
    }
    tc_thrift_end(&footer);
    tc_buffer_append(out, &(uint32_t){(uint32_t)out->length}, sizeof(uint32_t));
    tc_buffer_add(out, TC_PARQUET_MAGIC);
}

tc_status tc_footer_writer_finish(const tc_footer_writer *footer, const tc_file *file,
                                  tc_error *err)
{
    tc_buffer last = {.memory = footer->chunk_metadata.memory};
    const tc_buffer *const parts[] = {&footer->column_indexes, &footer->offset_indexes, &last};
    add_footer(footer, &last);
    tc_status status = tc_buffer_check(&last, err);
    if (status == TC_OK && last.length > INT32_MAX)
        status = tc_fail(err, TC_ERR_LIMIT, "the footer is too large for Parquet");
    for (size_t i = 0; status == TC_OK && i < TC_COUNT(parts); i++)
        status = tc_file_write(file, -1, parts[i]->data, parts[i]->length, err);
    tc_buffer_release(&last);
    return status;
}
