#include "store/stats/key_runs.h"

#include "store/codec/bytes.h"

/* Tries the likely length. Then it gallops, and bisects. */
static size_t find_run_end(tc_ordering keys, const tc_batch *rows, size_t start, size_t likely)
{
    size_t same = start, other = start + 1;
    if (likely > 1 && likely <= rows->rows - start &&
        tc_rows_compare(keys, rows, start, rows, start + likely - 1) == 0) {
        other = start + likely;
        same = other - 1;
    }
    while (other < rows->rows && tc_rows_compare(keys, rows, start, rows, other) == 0) {
        same = other;
        other = TC_MIN(start + 2 * (other - start), rows->rows);
    }
    while (other - same > 1) {
        const size_t middle = same + (other - same) / 2;
        *(tc_rows_compare(keys, rows, start, rows, middle) == 0 ? &same : &other) = middle;
    }
    return other;
}

size_t tc_key_run_end(tc_ordering keys, const tc_batch *rows, size_t start)
{
    return find_run_end(keys, rows, start, 0);
}

static tc_status put_keys(const tc_vector *column, const uint32_t *starts, size_t count,
                          tc_buffer *out, tc_error *err)
{
    const size_t width = tc_type_of(column->type)->width;
    uint8_t nulls[TC_PAGE_ROWS];
    const tc_vector page = {column->type, tc_alloc(out->memory, TC_PAGE_ROWS, width, err),
                            column->nulls ? nulls : NULL};
    tc_status status = page.values ? TC_OK : TC_ERR_MEMORY;
    for (size_t first = 0; status == TC_OK && first < count; first += TC_PAGE_ROWS) {
        const size_t rows = TC_MIN(TC_PAGE_ROWS, count - first), head = out->length;
        uint32_t length = 0;
        tc_values_pick(column->values, width, starts + first, rows, page.values);
        if (column->nulls)
            tc_values_pick(column->nulls, 1, starts + first, rows, nulls);
        tc_buffer_append(out, &length, sizeof length);
        status = tc_page_encode(&page, rows, out, err);
        length = (uint32_t)(out->length - head - sizeof length);
        if (status == TC_OK)
            memcpy(out->data + head, &length, sizeof length);
    }
    tc_free(page.values);
    return status;
}

tc_status tc_key_runs_make(const tc_segment_contents *contents, uint32_t column, tc_buffer *out,
                           tc_error *err)
{
    const tc_batch *rows = contents->rows;
    tc_ordering keys = contents->definition->order;
    while (keys.count > 0 && keys.keys[keys.count - 1].column != column)
        keys.count--;
    if (keys.count == 0)
        return TC_OK;

    const size_t most = TC_MAX(rows->rows / TC_KEY_RUN_ROWS, TC_KEY_RUN_ROWS);
    uint32_t *starts = tc_alloc(out->memory, most, sizeof *starts, err), count = 0;
    if (!starts)
        return TC_ERR_MEMORY;
    size_t row = 0;
    for (size_t length = 0; row < rows->rows && count < most; row += length) {
        starts[count++] = (uint32_t)row;
        length = find_run_end(keys, rows, row, length) - row;
    }
    tc_status status = TC_OK;
    if (row == rows->rows) {
        tc_buffer_append(out, &count, sizeof count);
        tc_buffer_append(out, starts, count * sizeof *starts);
        for (size_t i = 0; status == TC_OK && i < keys.count; i++)
            status = put_keys(&rows->columns[keys.keys[i].column], starts, count, out, err);
    }
    tc_free(starts);
    return status;
}

static uint32_t take_u32(tc_bytes *in)
{
    const uint8_t *bytes = tc_bytes_take(in, sizeof(uint32_t));
    return bytes ? (uint32_t)tc_bytes_word(bytes) : 0;
}

static tc_status decode(tc_bytes in, uint32_t rows, tc_key_runs *out, tc_error *err)
{
    const size_t count = take_u32(&in);
    if (count == 0 || count > tc_bytes_left(&in) / sizeof(uint32_t))
        return tc_fail(err, TC_ERR_DATA, "its key runs are malformed");
    if (!(out->starts = tc_alloc(out->keys.strings.memory, count + 1, sizeof *out->starts, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i <= count; i++) {
        out->starts[i] = i < count ? take_u32(&in) : rows;
        in.failed |= i == 0 ? out->starts[0] != 0 : out->starts[i] <= out->starts[i - 1];
    }
    TC_TRY(tc_builder_reserve(&out->keys, count, err));
    for (size_t column = 0; column < out->keys.batch.width; column++) {
        for (size_t first = 0; first < count; first += TC_PAGE_ROWS) {
            const uint32_t length = take_u32(&in);
            const uint8_t *page = tc_bytes_take(&in, length);
            if (in.failed)
                return tc_fail(err, TC_ERR_DATA, "its key runs are malformed");
            TC_TRY(tc_page_decode(page, length, TC_MIN(TC_PAGE_ROWS, count - first), &out->keys,
                                  column, first, err));
        }
    }
    out->keys.batch.rows = count;
    return TC_OK;
}

static tc_status read_key_runs(tc_segment_reader *reader, const tc_segment *segment,
                               tc_ordering keys, tc_arena *arena, tc_key_runs *out, tc_error *err)
{
    tc_field *fields = tc_arena_alloc(arena, keys.count, sizeof *fields, err);
    if (!fields)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < keys.count; i++)
        fields[i] = reader->table->table.schema.fields[keys.keys[i].column];
    TC_TRY(tc_builder_init(&out->keys, arena->memory, &(tc_schema){keys.count, fields}, err));
    ProtobufCBinaryData bytes;
    TC_TRY(tc_segment_read_section(reader, segment, keys.keys[keys.count - 1].column,
                                   TC_SECTION_KEY_RUNS, NULL, &bytes, err));
    if (!bytes.data)
        return TC_OK;
    const uint32_t rows = tc_segment_entry_of(segment)->rows;
    return tc_segment_blame(reader, decode(tc_bytes_of(bytes.data, bytes.len), rows, out, err),
                            err);
}

tc_status tc_key_runs_read(tc_segment_reader *reader, const tc_segment *segment, size_t key_count,
                           tc_key_runs *out, tc_error *err)
{
    tc_arena arena = {.memory = reader->context->memory};
    const tc_ordering keys = {key_count, tc_segment_order(segment).keys};
    *out = (tc_key_runs){0};
    const tc_status status = read_key_runs(reader, segment, keys, &arena, out, err);
    tc_arena_release(&arena);
    return status;
}

void tc_key_runs_release(tc_key_runs *key_runs)
{
    tc_builder_release(&key_runs->keys);
    tc_free(key_runs->starts);
    key_runs->starts = NULL;
}
