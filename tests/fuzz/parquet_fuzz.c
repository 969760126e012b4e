/* Any bytes as a Parquet file, which is read whole, in splits, under a condition and as a probe.
 * Few changes to a file leave its pages reachable, so bytes that do not start like one go straight
 * to a page's decoders: a byte each for the physical type, the encoding and the codec, then data.
 */
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/file_table.h"
#include "formats/parquet/decode/decompressor.h"
#include "formats/parquet/decode/values.h"
#include "fuzz.h"

#define BUDGET (16 << 20)
/* A few bytes can stand for billions of rows. */
#define MOST_CELLS 50000
#define PAGE_PREFIX 3

typedef struct {
    tc_buffer text;
    size_t cells;
} reading;

static tc_status print_rows(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    (void)lane, (void)position;
    reading *seen = self;
    for (size_t i = 0; i < rows->rows * rows->width && seen->cells < MOST_CELLS; i++) {
        const tc_value value = tc_value_at(&rows->columns[i % rows->width], i / rows->width);
        tc_buffer_clear(&seen->text);
        tc_value_print(&value, NULL, &seen->text);
        seen->cells += 1 + seen->text.length / 16;
    }
    *enough = seen->cells >= MOST_CELLS;
    return tc_buffer_check(&seen->text, err);
}

/* Whether it came to the end. */
static bool scan(tc_context *context, const tc_table *table, tc_scan_request request)
{
    reading seen = {.text.memory = context->memory};
    tc_source *source;
    tc_error error;
    tc_status status = table->methods->scan(table, context, &request, &source, &error);
    if (status == TC_OK)
        status = tc_source_drain(context, source, (tc_sink){print_rows, NULL, &seen}, &error);
    tc_source_destroy(source);
    tc_buffer_release(&seen.text);
    return status == TC_OK && seen.cells < MOST_CELLS;
}

static void read_column(tc_context *context, const tc_table *table, uint32_t column)
{
    const tc_schema schema = {1, &table->schema.fields[column]};
    const tc_value zero = {.type = schema.fields->type};
    const tc_condition above = {TC_CONDITION_ABOVE, column, 1, .values = &zero};
    const tc_condition is_null = {TC_CONDITION_IS_NULL, .column = column};
    tc_scan_request request = {&column, 1, &schema, .split = {0, 1}};
    if (!scan(context, table, request))
        return;
    request.condition =
        tc_type_is_variable(zero.type) && zero.type.id != TC_TYPE_STRING ? &is_null : &above;
    scan(context, table, request);
    request.condition = NULL;
    request.split = (tc_split){2, 3};
    scan(context, table, request);
    request.is_probe = true;
    scan(context, table, request);
}

static void read_file(tc_context *context, const uint8_t *data, size_t size)
{
    char name[32];
    const char *path = name;
    const int fd = memfd_create("input", 0);
    const ssize_t written = write(fd, data, size);
    assert(written == (ssize_t)size);
    snprintf(name, sizeof name, "/dev/fd/%d", fd);
    const tc_file_spec spec = {&path, 1, .format = TC_FILES_PARQUET};
    tc_table *table;
    tc_error error;
    if (tc_file_table_open(context, &spec, &table, &error) == TC_OK) {
        for (uint32_t i = 0; i < TC_MIN(table->schema.count, 16); i++)
            read_column(context, table, i);
        table->methods->destroy(table);
    }
    close(fd);
}

static void decode(tc_memory *memory, const uint8_t *choices, tc_byte_range bytes)
{
    tc_parquet_column column = {.physical = (tc_parquet_physical_type)(choices[0] % 8)};
    if (column.physical == TC_PARQUET_INT96 || column.physical == TC_PARQUET_FIXED_LEN_BYTE_ARRAY)
        column.length = 1 + choices[0] / 8U;
    tc_parquet_values values = {.previous.memory = memory};
    tc_arena arena = {.memory = memory};
    tc_string out[TC_PARQUET_STEP];
    tc_error error;
    bool goes_on = tc_parquet_values_open(&values, &column, choices[1], bytes, &error) == TC_OK;
    for (size_t count = 1; goes_on && count <= TC_PARQUET_STEP; count += 1 + count / 2)
        goes_on = tc_parquet_values_are_indexes(&values)
                      ? tc_rle_read(&values.runs, count, (uint32_t *)out)
                      : tc_parquet_values_read(&values, count, &arena, out, &error) == TC_OK;
    tc_buffer_release(&values.previous);
    tc_arena_release(&arena);
}

static void read_page(tc_memory *memory, const uint8_t *data, size_t size)
{
    tc_parquet_decompressor decompressor = {.memory = memory};
    tc_parquet_room room = {0};
    tc_error error;
    uint8_t *padded = tc_alloc(memory, size, 1, &error);
    if (!padded)
        return;
    const tc_byte_range stored = {(uint8_t *)memcpy(padded, data, size) + PAGE_PREFIX,
                                  padded + size};
    const size_t claimed = (size_t)1 << data[2] / 8 % 31;
    if (data[2] % 8 == TC_PARQUET_UNCOMPRESSED)
        decode(memory, data, stored);
    else if (tc_parquet_decompress(&decompressor, data[2] % 8, stored, claimed, &room, &error) ==
             TC_OK)
        decode(memory, data, (tc_byte_range){room.bytes, room.bytes + claimed});
    tc_parquet_decompressor_release(&decompressor);
    tc_free(room.bytes);
    tc_free(padded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const tc_fs fs = {0};
    tc_context context = {.fs = &fs, .threads = 1};
    tc_error error;
    if (size < PAGE_PREFIX || tc_memory_create(NULL, BUDGET, &context.memory, &error) != TC_OK)
        return 0;
    if (data[0] == TC_PARQUET_MAGIC[0])
        read_file(&context, data, size);
    else
        read_page(context.memory, data, size);
    assert(tc_memory_used(context.memory) == 0);
    tc_memory_destroy(context.memory);
    return 0;
}
