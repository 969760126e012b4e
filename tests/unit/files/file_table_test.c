/* Tables of files through their public interface: guesses, shards, changing files and failures. */
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/file_table.h"
#include "harness.h"
#include "scratch_file.h"

#define MOST_COLUMNS 8
/* Enough that a file of such rows is sampled, and not read whole. */
#define MANY_ROWS 120000

static tc_file_spec spec_of(const char *const *pattern)
{
    return (tc_file_spec){.patterns = pattern, .pattern_count = 1};
}

static tc_table *open_table(const char *pattern)
{
    const tc_file_spec spec = spec_of(&pattern);
    tc_table *table;
    REQUIRE_OK(tc_file_table_open(test_context, &spec, &table, &test_error));
    return table;
}

static tc_status print_rows(tc_source *source, tc_buffer *out)
{
    tc_cursor *cursor;
    const tc_batch *rows;
    tc_status status;
    TC_TRY(source->open_cursor(source, &cursor, &test_error));
    while ((status = cursor->next(cursor, &rows, &test_error)) == TC_OK && rows) {
        for (size_t i = 0; i < rows->rows * rows->width; i++) {
            const tc_value value = tc_value_at(&rows->columns[i % rows->width], i / rows->width);
            tc_value_print(&value, NULL, out);
            tc_buffer_add(out, (i + 1) % rows->width ? "," : "\n");
        }
    }
    tc_cursor_destroy(cursor);
    return status == TC_OK ? tc_buffer_check(out, &test_error) : status;
}

/* Fails the test if it reads other than `expected`, unless that is NULL. */
static tc_status scan(const tc_table *table, tc_split split, bool is_probe, const char *expected)
{
    static const uint32_t columns[MOST_COLUMNS] = {0, 1, 2, 3, 4, 5, 6, 7};
    const tc_scan_request request = {columns, table->schema.count, &table->schema, split, is_probe,
                                     NULL};
    tc_buffer text = {.memory = test_context->memory};
    tc_source *source;
    TC_TRY(table->methods->scan(table, test_context, &request, &source, &test_error));
    const tc_status status = print_rows(source, &text);
    if (status == TC_OK && expected && strcmp(text.data ? text.data : "", expected) != 0)
        test_stop(text.data ? text.data : "no rows", __FILE__, __LINE__);
    tc_source_destroy(source);
    tc_buffer_release(&text);
    return status;
}

static tc_status scan_all(const tc_table *table, const char *expected)
{
    return scan(table, (tc_split){0, 1}, false, expected);
}

/* The odd cells lie between two of the sample's blocks. */
static const char *write_long_file(const char *name, const char *usual, const char *odd,
                                   size_t odd_count)
{
    tc_buffer text = {.memory = test_context->memory};
    tc_buffer_add(&text, "key,value\n");
    for (size_t row = 0; row < MANY_ROWS; row++)
        tc_buffer_printf(&text, "some-key,%s\n", row - MANY_ROWS / 8 < odd_count ? odd : usual);
    const char *path = scratch_text(name, text.data);
    tc_buffer_release(&text);
    return path;
}

TEST(a_late_cell_overturns_a_guess)
{
    static const struct {
        const char *usual, *odd;
        tc_type_id guessed, finalized;
    } cases[] = {
        {"12", "12.5", TC_TYPE_INT64, TC_TYPE_DOUBLE},
        {"12", "012", TC_TYPE_INT64, TC_TYPE_STRING},
        {"012", "0.5", TC_TYPE_STRING, TC_TYPE_DOUBLE},
        {"", "7", TC_TYPE_DOUBLE, TC_TYPE_INT64},
        {"NA", "word", TC_TYPE_DOUBLE, TC_TYPE_STRING},
        {"true", "t", TC_TYPE_BOOLEAN, TC_TYPE_STRING},
        {"2026-01-02", "2026-01-02 03:04", TC_TYPE_DATE, TC_TYPE_TIMESTAMP},
        {"01/02/2026", "13/02/2026", TC_TYPE_DATE, TC_TYPE_DATE},
        {"2026-01-02 03:04", "2026-01-02 03:04Z", TC_TYPE_TIMESTAMP, TC_TYPE_TIMESTAMPTZ},
        {"2026-01-02 03:04:05", "2026-01-02 03:04:05.0000001", TC_TYPE_TIMESTAMP,
         TC_TYPE_TIMESTAMP_NS},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_table *table = open_table(write_long_file("late.csv", cases[i].usual, cases[i].odd, 1));
        REQUIRE(!table->has_final_types && table->schema.fields[1].type.id == cases[i].guessed);
        REQUIRE(scan_all(table, NULL) == TC_RETRY_TYPES);
        REQUIRE_OK(table->methods->finalize_types(table, test_context, &test_error));
        REQUIRE(table->has_final_types && table->schema.fields[1].type.id == cases[i].finalized);
        REQUIRE_OK(scan_all(table, NULL));
        table->methods->destroy(table);
    }
}

TEST(numbers_overturn_a_guess_of_text)
{
    const char *path = write_long_file("words.csv", "NA", "5", 100);
    scratch_write("words.csv", "a", "some-key,broken\n", 16);
    tc_table *table = open_table(path);
    REQUIRE(table->schema.fields[1].type.id == TC_TYPE_STRING);
    REQUIRE(scan_all(table, NULL) == TC_RETRY_TYPES);
    REQUIRE_OK(table->methods->finalize_types(table, test_context, &test_error));
    REQUIRE(scan_all(table, NULL) == TC_ERR_DATA);
    REQUIRE(strstr(test_error.place, "words.csv, line 120002, column value"));
    table->methods->destroy(table);
}

TEST(a_probe_is_silent_and_uncounted)
{
    const char *path = write_long_file("probe.csv", "12", "word", 3000);
    scratch_write("probe.csv", "a", "a,b,\"c\n", 7);
    tc_table *table = open_table(path);
    REQUIRE_OK(scan(table, (tc_split){0, 1}, true, NULL));
    REQUIRE(test_context->counters.rows_scanned + test_context->counters.bytes_to_read == 0);
    table->methods->destroy(table);
}

TEST(splits_count_every_row_and_byte_once)
{
    tc_table *table = open_table(write_long_file("counted.csv", "12", "", 0));
    for (uint32_t split = 0; split < 3; split++)
        REQUIRE_OK(scan(table, (tc_split){split, 3}, false, NULL));
    REQUIRE(test_context->counters.rows_scanned == MANY_ROWS);
    REQUIRE(test_context->counters.bytes_read == MANY_ROWS * strlen("some-key,12\n"));
    REQUIRE(test_context->counters.bytes_read == test_context->counters.bytes_to_read);
    table->methods->destroy(table);
}

static tc_table *open_log(const char *text)
{
    return open_table(scratch_text("log.csv", text));
}

static void expect_changed(tc_table *table)
{
    REQUIRE(scan_all(table, NULL) == TC_ERR_IO && strstr(test_error.message, "changed"));
    table->methods->destroy(table);
}

TEST(a_file_may_gain_lines_but_not_change)
{
    const char *const log = "t,v\n1,2\n";
    tc_table *table = open_log(log);
    scratch_write("log.csv", "a", "3,4\n", 4);
    REQUIRE_OK(scan_all(table, "1,2\n"));
    REQUIRE(truncate(scratch_path("log.csv"), 5) == 0);
    expect_changed(table);

    table = open_log(log);
    scratch_text("log.csv", "t,v\n1,9\n3,4\n");
    expect_changed(table);

    table = open_log(log);
    REQUIRE(rename(scratch_text("new.csv", log), scratch_path("log.csv")) == 0);
    expect_changed(table);

    table = open_log("t,v\n1,2");
    scratch_write("log.csv", "a", "5\n", 2);
    expect_changed(table);
}

static void write_shards(void)
{
    scratch_text("shard0-a.csv", "Title\nday,value,note\n01/02/2026,1,\"a \"\"long\"\" note\"\n");
    scratch_text("shard0-b.jsonl", "{\"value\": 2, \"day\": \"02/02/2026\"}\n");
    gzFile file = gzopen(scratch_path("shard2-a.csv.gz"), "w");
    REQUIRE(file && gzputs(file, "VALUE;Note;Day\n\n2,5;;13/02/2026\n") > 0 &&
            gzclose(file) == Z_OK);
}

static const char *const shard_rows[] = {"2026-02-01,1,a \"long\" note\n2026-02-02,2,NULL\n", "",
                                         "2026-02-13,2.5,NULL\n"};

/* As a coordinator and its workers would. Leaves what it made for the caller to free. */
static tc_status read_shards(tc_buffer *texts, tc_table **tables)
{
    const char *patterns[] = {"shard0-*", "shard1-*", "shard2-*"};
    tc_shard_schema schemas[TC_COUNT(patterns)];
    tc_file_spec spec;
    for (size_t i = 0; i < TC_COUNT(patterns); i++) {
        patterns[i] = scratch_path(patterns[i]);
        spec = spec_of(&patterns[i]);
        TC_TRY(tc_file_discover_schema(test_context, &spec, false, &texts[i], &test_error));
        schemas[i] = (tc_shard_schema){texts[i].data, texts[i].length};
    }
    TC_TRY(tc_file_table_combine(test_context, &spec, schemas, 3, &tables[0], &test_error));
    TC_TRY(tables[0]->methods->encode(tables[0], &texts[3], &test_error));
    TC_TRY(tc_file_table_decode(test_context, texts[3].data, texts[3].length, &tables[1],
                                &test_error));
    REQUIRE(tables[1]->has_final_types && tables[1]->reach == TC_REACH_SHARDED);
    for (uint32_t i = 0; i < TC_COUNT(patterns); i++)
        TC_TRY(scan(tables[1], (tc_split){i, 3}, false, shard_rows[i]));
    return TC_OK;
}

static tc_status try_shards(void)
{
    tc_buffer texts[4];
    tc_table *tables[2] = {NULL, NULL};
    for (size_t i = 0; i < TC_COUNT(texts); i++)
        texts[i] = (tc_buffer){.memory = test_context->memory};
    const tc_status status = read_shards(texts, tables);
    for (size_t i = 0; i < TC_COUNT(texts); i++)
        tc_buffer_release(&texts[i]);
    for (size_t i = 0; i < TC_COUNT(tables); i++)
        if (tables[i])
            tables[i]->methods->destroy(tables[i]);
    return status;
}

TEST(shards_share_types_and_any_allocation_may_fail)
{
    write_shards();
    for (int64_t allocations = 0;; allocations++) {
        tc_memory_fail_after(test_context->memory, allocations);
        const tc_status status = try_shards();
        const bool none_failed = tc_memory_fail_after(test_context->memory, -1);
        REQUIRE(tc_memory_used(test_context->memory) == 0);
        REQUIRE(status == TC_OK || (status == TC_ERR_MEMORY && !none_failed));
        if (none_failed)
            break;
    }
}

TEST(a_damaged_encoding_is_refused_or_harmless)
{
    write_shards();
    tc_table *table = open_table(scratch_path("shard*"));
    tc_buffer bytes = {.memory = test_context->memory};
    REQUIRE_OK(table->methods->encode(table, &bytes, &test_error));
    table->methods->destroy(table);
    size_t refusals = 0;
    for (size_t i = 0; i < 4 * bytes.length; i++) {
        uint8_t *byte = (uint8_t *)bytes.data + i / 4;
        *byte ^= (uint8_t)(1 << 2 * (i % 4));
        if (tc_file_table_decode(test_context, bytes.data, bytes.length, &table, &test_error) ==
            TC_OK) {
            refusals += scan_all(table, NULL) != TC_OK;
            table->methods->destroy(table);
        }
        *byte ^= (uint8_t)(1 << 2 * (i % 4));
    }
    REQUIRE(refusals > 0);
    tc_buffer_release(&bytes);
}
