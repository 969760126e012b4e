/* The writers and the plot, with each allocation and each write failing in turn. */
#include <errno.h>

#include "exec/spill/spool.h"
#include "harness.h"
#include "output/plot/plot.h"
#include "output/writer.h"

static const tc_field fields[] = {{"time", {.id = TC_TYPE_TIMESTAMP}},
                                  {"v", {.id = TC_TYPE_STRING}},
                                  {"v", {.id = TC_TYPE_DOUBLE}}};
static const tc_schema schema = {TC_COUNT(fields), fields};

static tc_spool *make_rows(void)
{
    tc_spool *spool;
    REQUIRE_OK(tc_spool_create(test_context, &schema, &spool, &test_error));
    for (int64_t i = 0; i < 6; i++) {
        int64_t time = i * i % 7;
        double value = (double)i / 3;
        tc_string text = tc_string_borrow("a \"long\", quoted\ntext", i % 2 ? 21 : 1);
        tc_vector columns[] = {{fields[0].type, &time, NULL},
                               {fields[1].type, &text, NULL},
                               {fields[2].type, &value, NULL}};
        REQUIRE_OK(tc_spool_append(spool, (uint64_t)i, &(tc_batch){1, 3, columns}, &test_error));
    }
    tc_spool_seal(spool);
    return spool;
}

static tc_status open_rows(void *spool, tc_source **out, tc_error *err)
{
    return tc_spool_open(spool, 0, tc_spool_rows(spool), false, out, err);
}

static _Atomic int64_t writes_left;

static ssize_t count_down(const tc_fs *fs, int fd, const void *bytes, size_t length, int64_t offset)
{
    (void)fs, (void)fd, (void)bytes, (void)offset;
    errno = ENOSPC;
    return writes_left-- == 0 ? -1 : (ssize_t)length;
}

/* Without a format, draws. */
static tc_status put_out(tc_spool *spool, const tc_output_format *format)
{
    const tc_fs fs = {.write = count_down};
    const tc_file file = {.fs = &fs, .fd = -1, .name = "out"};
    const tc_rows rows = {&schema, open_rows, spool};
    if (format)
        return tc_write_rows(test_context, &rows, format, (tc_write_options){0}, &file,
                             &test_error);
    const tc_plot_spec spec = {.title = "title",
                               .subtitle = "",
                               .time_name = "time",
                               .columns = &(tc_plot_column){0, 2, "value"},
                               .column_count = 1,
                               .keys = &(uint32_t){1},
                               .key_count = 1};
    return tc_plot(test_context, &rows, &spec, TC_PICTURE_SVG, &file, &test_error);
}

static void fail_in_turn(const tc_output_format *format)
{
    tc_spool *spool = make_rows();
    writes_left = -1;
    for (int64_t n = 0;; n++) {
        tc_memory_fail_after(test_context->memory, n);
        const tc_status status = put_out(spool, format);
        const bool was_spared = tc_memory_fail_after(test_context->memory, -1);
        REQUIRE(status == (was_spared ? TC_OK : TC_ERR_MEMORY));
        if (was_spared)
            break;
    }
    for (int64_t n = 0; writes_left < 0; n = 2 * n + 1) {
        writes_left = n;
        const tc_status status = put_out(spool, format);
        REQUIRE(status == (writes_left < 0 ? TC_ERR_IO : TC_OK));
    }
    tc_spool_destroy(spool);
}

TEST(writers_report_every_failure)
{
    for (const tc_output_format *const *format = tc_output_formats; *format; format++)
        fail_in_turn(*format);
}

TEST(plots_report_every_failure)
{
    fail_in_turn(NULL);
}
