#include "coordinator/cli/autodetect/announcement.h"

#include "output/display.h"

#define MOST_NAMES_LISTED 12
#define WIDEST_NAME 60

static void add_name(const char *name, tc_buffer *out)
{
    tc_buffer_add(out, "\"");
    tc_display_within(name, strlen(name), WIDEST_NAME, out);
    tc_buffer_add(out, "\"");
}

static void list_columns(const tc_query_builder *builder, tc_column_use use, const char *heading,
                         tc_buffer *out)
{
    size_t count = 0;
    for (size_t i = 0; i < builder->schema->count; i++) {
        if (builder->uses[i] == use && count++ < MOST_NAMES_LISTED) {
            tc_buffer_add(out, count == 1 ? heading : ", ");
            add_name(builder->schema->fields[i].name, out);
        }
    }
    if (count > MOST_NAMES_LISTED)
        tc_buffer_printf(out, " and %zu more", count - MOST_NAMES_LISTED);
}

/* The name as one word for a shell. */
static void add_shell_word(const char *name, tc_buffer *out)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *quote = name[strspn(name, plain)] ? "'" : "";
    tc_buffer_add(out, quote);
    while (*name) {
        const size_t length = strcspn(name, "'");
        tc_display(name, length, out);
        tc_buffer_add(out, name[length] ? "'\\''" : "");
        name += length + (name[length] != '\0');
    }
    tc_buffer_add(out, quote);
}

tc_status tc_announcement_write_roles(const tc_query_builder *builder, tc_buffer *out,
                                      tc_error *err)
{
    const tc_time_parts *parts = &builder->time.parts;
    tc_buffer_add(out, "time: ");
    add_name(builder->time.name, out);
    tc_buffer_add(out, " (");
    tc_time_column_describe(&builder->time, out);
    const char *joint = tc_time_parts_have_date(parts) ? ", from " : ", with the time of day from ";
    for (tc_time_part part = 0; part < TC_PARTS; part++) {
        if (parts->has[part]) {
            tc_buffer_add(out, joint);
            add_name(builder->schema->fields[parts->columns[part]].name, out);
            joint = ", ";
        }
    }
    tc_buffer_add(out, ")");
    list_columns(builder, TC_COLUMN_KEY, "\nby: ", out);
    return tc_buffer_check(out, err);
}

static void add_hint(const char *name, const char *remark, tc_buffer *out)
{
    tc_buffer_add(out, "\nhint: ");
    add_name(name, out);
    tc_buffer_printf(out, " %s", remark);
}

/* About the columns that may not be taken for what their owner means. */
static void add_doubts(const tc_query_builder *builder, const tc_row_sample *sample, tc_buffer *out)
{
    const tc_field *time = builder->time.field;
    if (builder->time.might_count_days)
        add_hint(time->name, "may hold a spreadsheet's day numbers; if so, call it \"date\"", out);
    size_t hints = 0;
    for (uint32_t i = 0; i < builder->schema->count && hints < MOST_NAMES_LISTED; i++) {
        const char *remark = NULL;
        if (builder->uses[i] != TC_COLUMN_CARRIED)
            continue;
        if (tc_row_sample_holds_amounts(sample, i))
            remark = TC_AMOUNTS_ARE_TEXT;
        else if (builder->time.type.id == TC_TYPE_DATE && tc_row_sample_holds_clocks(sample, i))
            remark = "holds times of day; to add them, call it \"time\"";
        if (remark)
            add_hint(builder->schema->fields[i].name, remark, out);
        hints += remark != NULL;
    }
}

tc_status tc_announcement_write(const tc_query_builder *builder, const tc_row_sample *sample,
                                tc_buffer *out, tc_error *err)
{
    const tc_column_list series = builder->ties.series;
    TC_TRY(tc_announcement_write_roles(builder, out, err));
    list_columns(builder, TC_COLUMN_SAMPLED, "\nsampling: ", out);
    add_doubts(builder, sample, out);
    for (size_t i = 0; i < series.count; i++) {
        tc_buffer_add(out, i ? " and " : "\nhint: times repeat across the values of ");
        add_name(builder->schema->fields[series.items[i]].name, out);
    }
    for (size_t i = 0; i < series.count; i++) {
        tc_buffer_add(out, i ? "," : "; to sample each on its own, add --by ");
        add_shell_word(builder->schema->fields[series.items[i]].name, out);
    }
    if (builder->ties.are_most && series.count == 0)
        tc_buffer_add(out,
                      "\nmost rows share their time with others, and those are sorted by value");
    return tc_buffer_check(out, err);
}
