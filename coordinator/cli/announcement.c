#include "coordinator/cli/announcement.h"

#include "output/display.h"

#define MOST_NAMES_LISTED 12
#define WIDEST_NAME 60

static void add_name(const char *name, tc_text *out)
{
    tc_text_add(out, "\"");
    tc_display_within(name, strlen(name), WIDEST_NAME, out);
    tc_text_add(out, "\"");
}

static void list_columns(const tc_recipe *recipe, tc_column_use use, const char *heading,
                         tc_text *out)
{
    size_t count = 0;
    for (size_t i = 0; i < recipe->schema->count; i++) {
        if (recipe->uses[i] == use && count++ < MOST_NAMES_LISTED) {
            tc_text_add(out, count == 1 ? heading : ", ");
            add_name(recipe->schema->fields[i].name, out);
        }
    }
    if (count > MOST_NAMES_LISTED)
        tc_text_printf(out, " and %zu more", count - MOST_NAMES_LISTED);
}

/* The name as one word for a shell. */
static void add_shell_word(const char *name, tc_text *out)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *quote = name[strspn(name, plain)] ? "'" : "";
    tc_text_add(out, quote);
    while (*name) {
        const size_t length = strcspn(name, "'");
        tc_display(name, length, out);
        tc_text_add(out, name[length] ? "'\\''" : "");
        name += length + (name[length] != '\0');
    }
    tc_text_add(out, quote);
}

tc_status tc_announcement_write_roles(const tc_recipe *recipe, tc_text *out, tc_error *err)
{
    list_columns(recipe, TC_COLUMN_TIME, "time: ", out);
    tc_text_add(out, " (");
    tc_time_column_describe(&recipe->time, out);
    tc_text_add(out, ")");
    list_columns(recipe, TC_COLUMN_KEY, "\nby: ", out);
    return tc_text_check(out, err);
}

static void add_hint(const char *name, const char *remark, tc_text *out)
{
    tc_text_add(out, "\nhint: ");
    add_name(name, out);
    tc_text_printf(out, " %s", remark);
}

/* About the columns that may not be taken for what their owner means. */
static void add_doubts(const tc_recipe *recipe, const tc_glimpse *glimpse, tc_text *out)
{
    const tc_field *time = recipe->time.field;
    if (recipe->time.might_count_days)
        add_hint(time->name, "may hold a spreadsheet's day numbers; if so, call it \"date\"", out);
    size_t hints = 0;
    for (uint32_t i = 0; i < recipe->schema->count && hints < MOST_NAMES_LISTED; i++) {
        const char *remark = NULL;
        if (recipe->uses[i] != TC_COLUMN_CARRIED)
            continue;
        if (tc_glimpse_holds_amounts(glimpse, i))
            remark = TC_AMOUNTS_ARE_TEXT;
        else if (time->type.id == TC_TYPE_DATE && tc_glimpse_holds_clocks(glimpse, i))
            remark =
                "holds times of day; to add them, put it beside the dates and call it \"time\"";
        if (remark)
            add_hint(recipe->schema->fields[i].name, remark, out);
        hints += remark != NULL;
    }
}

tc_status tc_announcement_write(const tc_recipe *recipe, const tc_glimpse *glimpse, tc_text *out,
                                tc_error *err)
{
    const char *series = NULL;
    if (recipe->options->by.count == 0)
        TC_TRY(tc_glimpse_find_series(glimpse, recipe->time.column, &series, err));
    TC_TRY(tc_announcement_write_roles(recipe, out, err));
    list_columns(recipe, TC_COLUMN_SAMPLED, "\nsampling: ", out);
    add_doubts(recipe, glimpse, out);
    if (series) {
        tc_text_add(out, "\nhint: times repeat across the values of ");
        add_name(series, out);
        tc_text_add(out, "; to sample each on its own, add --by ");
        add_shell_word(series, out);
    }
    return tc_text_check(out, err);
}
