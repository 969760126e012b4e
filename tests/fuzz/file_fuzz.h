/* Any bytes as a table. The first byte chooses the options, and the rest is the file. It must give
 * the same rows or the same error whole and in splits, whichever parsers take its profile. */
#pragma once
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/file_table.h"
#include "fuzz.h"

#define BUDGET (16 << 20)
#define SPLITS 3

typedef struct {
    tc_buffer rows;
    tc_error error;
} outcome;

typedef struct {
    tc_file_format format;
    const tc_option *options; /* at most eight, each chosen by a bit */
    size_t option_count;
} file_choices;

static tc_option flag(const char *name, bool is_set)
{
    return (tc_option){name, {TC_TYPE(BOOLEAN), .as.boolean = is_set}, 0};
}

static tc_option word(const char *name, const char *text)
{
    return (tc_option){
        name, {TC_TYPE(STRING), .as.string = tc_string_borrow(text, strlen(text))}, 0};
}

static tc_status print_rows(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    (void)lane, (void)position;
    for (size_t i = 0; i < rows->rows * rows->width; i++) {
        const tc_value value = tc_value_at(&rows->columns[i % rows->width], i / rows->width);
        tc_value_print(&value, NULL, self);
        tc_buffer_add(self, value.is_null ? ";" : ",");
    }
    *enough = false;
    return tc_buffer_check(self, err);
}

static tc_status scan(tc_context *context, const tc_table *table, tc_split split, outcome *out)
{
    uint32_t columns[TC_MAX_COLUMNS];
    for (uint32_t i = 0; i < table->schema.count; i++)
        columns[i] = i;
    const tc_scan_request request = {columns, table->schema.count, &table->schema, split, false,
                                     NULL};
    tc_source *source;
    TC_TRY(table->methods->scan(table, context, &request, &source, &out->error));
    const tc_status status =
        tc_source_drain(context, source, (tc_sink){print_rows, NULL, &out->rows}, &out->error);
    tc_source_destroy(source);
    return status;
}

static tc_status read_file(tc_context *context, const tc_file_spec *spec, uint32_t splits,
                           outcome *out)
{
    tc_table *table;
    TC_TRY(tc_file_table_open(context, spec, &table, &out->error));
    tc_status status = table->has_final_types
                           ? TC_OK
                           : table->methods->finalize_types(table, context, &out->error);
    for (uint32_t split = 0; status == TC_OK && split < splits; split++)
        status = scan(context, table, (tc_split){split, splits}, out);
    table->methods->destroy(table);
    return status;
}

static void compare_readings(tc_context *context, const char *path, const file_choices *format,
                             uint8_t choices)
{
    tc_option options[9];
    size_t count = 0;
    for (size_t i = 0; i < format->option_count; i++)
        if (choices >> i & 1)
            options[count++] = format->options[i];
    tc_file_spec spec = {&path, 1, format->format, options, count, NULL};
    outcome whole = {.rows.memory = context->memory}, parts = whole;
    const tc_status status = read_file(context, &spec, 1, &whole);
    /* A marker with a digit turns the profile's fast path off. */
    options[spec.option_count++] = word("na", "0-a-marker-that-no-cell-spells");
    const tc_status other = read_file(context, &spec, SPLITS, &parts);
    if (status != TC_ERR_MEMORY && other != TC_ERR_MEMORY) {
        assert(status == other && status != TC_RETRY_TYPES);
        if (status == TC_OK)
            assert(whole.rows.length == parts.rows.length &&
                   (whole.rows.length == 0 ||
                    !memcmp(whole.rows.data, parts.rows.data, whole.rows.length)));
        else
            assert(!strcmp(whole.error.message, parts.error.message) &&
                   !strcmp(whole.error.place, parts.error.place));
    }
    tc_buffer_release(&whole.rows);
    tc_buffer_release(&parts.rows);
}

static int fuzz_file(const file_choices *format, const uint8_t *data, size_t size)
{
    const tc_fs fs = {0};
    tc_context context = {.fs = &fs, .threads = 1};
    tc_error error;
    if (size == 0 || tc_memory_create(NULL, BUDGET, &context.memory, &error) != TC_OK)
        return 0;
    const int fd = memfd_create("input", 0);
    const ssize_t written = write(fd, data + 1, size - 1);
    assert(written == (ssize_t)size - 1);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fd);
    compare_readings(&context, path, format, data[0]);
    close(fd);
    assert(tc_memory_used(context.memory) == 0);
    tc_memory_destroy(context.memory);
    return 0;
}
