/* Parquet's writer and reader when each allocation fails in turn, and a table's encoding. */
#include <unistd.h>

#include "exec/spill/spool.h"
#include "formats/file_table.h"
#include "harness.h"
#include "output/writer.h"
#include "scratch_file.h"

#define ROWS 12
#define WIDTH 6

static const struct {
    const char *name, *type, *cells[2];
} columns[WIDTH] = {
    {"n", "SMALLINT", {"1", "2"}},
    {"text", "STRING", {"a text that is not short", "b"}},
    {"list", "STRING[]", {"{a,NULL,\"a text that is not short\"}", "{}"}},
    {"large", "LARGEINT", {"-5", "7"}},
    {"span", "INTERVAL", {"1 day", "-1 ns"}},
    {"place", "GEOMETRY", {"POINT(1 2)", "LINESTRING(0 0,1 1)"}},
};

static tc_field fields[WIDTH];
static const tc_schema schema = {WIDTH, fields};

/* The two cells and NULL in turn. */
static tc_spool *make_rows(void)
{
    tc_arena arena = {.memory = test_context->memory};
    tc_builder rows;
    tc_spool *spool;
    for (size_t i = 0; i < WIDTH; i++) {
        fields[i].name = columns[i].name;
        REQUIRE_OK(tc_type_find(columns[i].type, &fields[i].type, &test_error));
    }
    REQUIRE_OK(tc_builder_init(&rows, arena.memory, &schema, &test_error));
    for (size_t row = 0; row < ROWS; row++) {
        tc_value values[WIDTH];
        for (size_t i = 0; i < WIDTH; i++) {
            const char *text = columns[i].cells[row % 3 % 2];
            values[i] = (tc_value){fields[i].type, .is_null = row % 3 == 2};
            if (!values[i].is_null)
                REQUIRE_OK(tc_type_parse(fields[i].type, text, strlen(text), NULL, &arena,
                                         &values[i].as, &test_error));
        }
        REQUIRE_OK(tc_builder_append_values(&rows, values, &test_error));
    }
    REQUIRE_OK(tc_spool_of_batch(test_context, &schema, &rows.batch, &spool, &test_error));
    tc_builder_release(&rows);
    tc_arena_release(&arena);
    return spool;
}

static tc_status write_file(tc_spool *spool)
{
    const tc_rows rows = tc_spool_as_rows(spool);
    tc_file file;
    TC_TRY(tc_file_open_temporary(test_context->fs, &file, &test_error));
    tc_status status = tc_write_rows(test_context, &rows, &tc_format_parquet, (tc_write_options){0},
                                     &file, &test_error);
    char bytes[4096];
    const ssize_t length = pread(file.fd, bytes, sizeof bytes, 0);
    if (status == TC_OK)
        scratch_write("t.parquet", "wb", bytes, (size_t)length);
    tc_file_close(&file);
    return status;
}

static tc_status count_rows(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    (void)lane, (void)position, (void)err;
    *(_Atomic size_t *)self += rows->rows;
    *enough = false;
    return TC_OK;
}

/* Under a condition that makes it read the page indexes. */
static tc_status scan(const tc_table *table, tc_split split, size_t *rows)
{
    static const uint32_t all[WIDTH] = {0, 1, 2, 3, 4, 5};
    const tc_condition is_null = {TC_CONDITION_IS_NULL, .column = 0};
    const tc_scan_request request = {all, TC_MIN(table->schema.count, WIDTH), &table->schema, split,
                                     .condition = &is_null};
    _Atomic size_t count = 0;
    tc_source *source;
    TC_TRY(table->methods->scan(table, test_context, &request, &source, &test_error));
    const tc_status status = tc_source_drain(
        test_context, source, (tc_sink){count_rows, NULL, (void *)&count}, &test_error);
    tc_source_destroy(source);
    *rows = count;
    return status;
}

/* As a coordinator does for two workers that each hold the file. */
static tc_status encode_shards(tc_buffer *out)
{
    const char *path = scratch_path("t.parquet");
    const tc_file_spec spec = {&path, .pattern_count = 1};
    tc_buffer found = {.memory = test_context->memory};
    tc_table *table = NULL;
    tc_status status = tc_file_discover_schema(test_context, &spec, false, &found, &test_error);
    const tc_shard_schema shards[] = {{found.data, found.length}, {found.data, found.length}};
    if (status == TC_OK)
        status = tc_file_table_combine(test_context, &spec, shards, 2, &table, &test_error);
    if (table) {
        status = table->methods->encode(table, out, &test_error);
        table->methods->destroy(table);
    }
    tc_buffer_release(&found);
    return status;
}

static tc_status scan_encoded(const tc_buffer *bytes, size_t *rows)
{
    tc_table *table;
    TC_TRY(tc_file_table_decode(test_context, bytes->data, bytes->length, &table, &test_error));
    const tc_status status =
        table->schema.count == WIDTH ? scan(table, (tc_split){1, 2}, rows) : TC_ERR_DATA;
    table->methods->destroy(table);
    return status;
}

TEST(every_failed_allocation_is_reported_and_leaks_nothing)
{
    tc_spool *spool = make_rows();
    const size_t held = tc_memory_used(test_context->memory);
    for (int64_t n = 0, was_spared = false; !was_spared; n++) {
        tc_buffer bytes = {.memory = test_context->memory};
        size_t rows = 0;
        tc_memory_fail_after(test_context->memory, n);
        tc_status status = write_file(spool);
        if (status == TC_OK)
            status = encode_shards(&bytes);
        if (status == TC_OK)
            status = scan_encoded(&bytes, &rows);
        was_spared = tc_memory_fail_after(test_context->memory, -1);
        tc_buffer_release(&bytes);
        REQUIRE(status == (was_spared ? TC_OK : TC_ERR_MEMORY));
        REQUIRE(status != TC_OK || rows == ROWS);
        REQUIRE(tc_memory_used(test_context->memory) == held);
    }
    tc_spool_destroy(spool);
}

TEST(a_damaged_encoding_is_refused_or_harmless)
{
    tc_spool *spool = make_rows();
    tc_buffer bytes = {.memory = test_context->memory};
    size_t refusals = 0, rows;
    REQUIRE_OK(write_file(spool));
    REQUIRE_OK(encode_shards(&bytes));
    for (size_t i = 0; i < 4 * bytes.length; i++) {
        uint8_t *byte = (uint8_t *)bytes.data + i / 4;
        *byte ^= (uint8_t)(1 << 2 * (i % 4));
        refusals += scan_encoded(&bytes, &rows) != TC_OK;
        *byte ^= (uint8_t)(1 << 2 * (i % 4));
    }
    CU_ASSERT(refusals > bytes.length);
    tc_buffer_release(&bytes);
    tc_spool_destroy(spool);
}
