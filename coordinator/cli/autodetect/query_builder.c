#include "coordinator/cli/autodetect/query_builder.h"

#include <inttypes.h>

#include "coordinator/cli/autodetect/column_name.h"
#include "coordinator/cli/autodetect/time_choice.h"
#include "coordinator/cli/autodetect/time_flags.h"

/* A name may itself hold commas, so the longest run of items that is a name counts as one.
 * Moves *list past it. */
static tc_status take_name(const tc_schema *schema, char **list, uint32_t *column, tc_error *err)
{
    char *name = *list + strspn(*list, " ");
    for (char *end = name + strlen(name);; end = memrchr(name, ',', (size_t)(end - name))) {
        char *last = end;
        while (last > name && last[-1] == ' ')
            last--;
        const char saved = *last;
        *last = '\0';
        const tc_status status = tc_schema_find(schema, name, column, err);
        const bool is_shortest = !strchr(name, ',');
        *last = saved;
        *list = end + (*end == ',');
        if (status == TC_OK || is_shortest)
            return status;
    }
}

static tc_status mark_list(tc_query_builder *builder, char *list, bool as_keys, tc_error *err)
{
    do {
        uint32_t column;
        TC_TRY(take_name(builder->schema, &list, &column, err));
        tc_column_use *use = &builder->uses[column];
        if (as_keys && *use == TC_COLUMN_LEFT_OUT)
            builder->keys.items[builder->keys.count++] = column;
        if (*use == TC_COLUMN_LEFT_OUT)
            *use = as_keys ? TC_COLUMN_KEY : TC_COLUMN_CARRIED;
    } while (*list);
    return TC_OK;
}

static tc_status mark_named(tc_query_builder *builder, tc_words lists, bool as_keys,
                            tc_arena *arena, tc_error *err)
{
    for (size_t i = 0; i < lists.count; i++) {
        char *list = tc_arena_string(arena, lists.items[i], strlen(lists.items[i]), err);
        const tc_status status = list ? mark_list(builder, list, as_keys, err) : TC_ERR_MEMORY;
        if (status != TC_OK) {
            tc_error_wrap(err, as_keys ? "--by" : "--columns");
            return status;
        }
    }
    return TC_OK;
}

static tc_status choose_time(tc_query_builder *builder, tc_row_sample *sample, tc_error *err)
{
    const tc_time_column *time = &builder->time;
    TC_TRY(tc_time_column_choose(sample, builder->options->time_column, builder->keys,
                                 &builder->time, &builder->ties, err));
    if (builder->uses[time->column] == TC_COLUMN_KEY)
        return tc_fail(err, TC_ERR_QUERY, "--by: \"%s\" is the time column", time->field->name);
    builder->uses[time->column] = TC_COLUMN_TIME;
    return TC_OK;
}

tc_status tc_query_builder_choose_columns(tc_query_builder *builder, tc_row_sample *sample,
                                          tc_error *err)
{
    const tc_options *options = builder->options;
    const tc_schema *schema = builder->schema = &sample->schema;
    tc_column_use *uses = tc_arena_alloc(&sample->arena, schema->count, sizeof *uses, err);
    builder->keys =
        (tc_column_list){0, tc_arena_alloc(&sample->arena, schema->count, sizeof(uint32_t), err)};
    if (!(builder->uses = uses) || !builder->keys.items)
        return TC_ERR_MEMORY;
    TC_TRY(mark_named(builder, options->by, true, &sample->arena, err));
    TC_TRY(choose_time(builder, sample, err));
    TC_TRY(mark_named(builder, options->columns, false, &sample->arena, err));
    const tc_time_parts *parts = &builder->time.parts;
    for (tc_time_part part = 0; part < TC_PART_CLOCK; part++)
        if (parts->has[part] && uses[parts->columns[part]] == TC_COLUMN_LEFT_OUT)
            uses[parts->columns[part]] = TC_COLUMN_TIME_PART;

    bool has_numbers = false;
    for (size_t i = 0; i < schema->count; i++) {
        if (uses[i] == TC_COLUMN_LEFT_OUT && options->columns.count == 0)
            uses[i] = TC_COLUMN_CARRIED;
        if (uses[i] == TC_COLUMN_CARRIED && tc_type_is_number(schema->fields[i].type))
            uses[i] = TC_COLUMN_SAMPLED;
        has_numbers |= uses[i] == TC_COLUMN_SAMPLED;
    }
    if (has_numbers)
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA, "there is no column of numbers to sample%s",
                 options->columns.count ? " among --columns" : "");
    tc_row_sample_list_columns(sample, err);
    tc_error_hint(err, "tercet query \"DESCRIBE 'FILE'\" shows how each column is read");
    for (uint32_t i = 0; i < schema->count; i++)
        if (uses[i] == TC_COLUMN_CARRIED && tc_row_sample_holds_amounts(sample, i))
            tc_error_hint(err, "\"%s\" " TC_AMOUNTS_ARE_TEXT, schema->fields[i].name);
    return TC_ERR_DATA;
}

void tc_query_builder_take_series(tc_query_builder *builder)
{
    const tc_column_list series = builder->ties.series;
    for (size_t i = 0; i < series.count; i++) {
        builder->uses[series.items[i]] = TC_COLUMN_KEY;
        builder->keys.items[builder->keys.count++] = series.items[i];
    }
    builder->ties = (tc_time_ties){0};
}

static void add_keys(const tc_query_builder *builder, const char *opening, const char *closing,
                     tc_buffer *sql)
{
    size_t count = 0;
    for (size_t i = 0; i < builder->schema->count; i++) {
        if (builder->uses[i] == TC_COLUMN_KEY) {
            tc_buffer_add(sql, count++ ? ", " : opening);
            tc_column_name_add(builder->schema->fields[i].name, sql);
        }
    }
    tc_buffer_add(sql, count ? closing : "");
}

/* A window without ORDER BY takes the rows in the order of the files. The inner one marks each row
 * that follows a midnight, and the outer one counts them. */
void tc_query_builder_add_input(const tc_query_builder *builder, tc_buffer *sql)
{
    const tc_time_column *time = &builder->time;
    if (!builder->passes_midnight) {
        tc_column_name_add(builder->input, sql);
        return;
    }
    const tc_spare_name mark = tc_column_name_spare(builder->schema, "midnight");
    tc_buffer_printf(sql, "(SELECT *, sum(%s) OVER (", mark.text);
    add_keys(builder, "PARTITION BY ", " ", sql);
    tc_buffer_printf(sql, "ROWS UNBOUNDED PRECEDING) AS %s FROM (SELECT *, CASE WHEN ",
                     tc_column_name_spare(builder->schema, "midnights").text);
    tc_time_notation_add_sql(time->notation, time->field->name, sql);
    tc_buffer_add(sql, " - lag(");
    tc_time_notation_add_sql(time->notation, time->field->name, sql);
    tc_buffer_add(sql, ") IGNORE NULLS OVER (");
    add_keys(builder, "PARTITION BY ", "", sql);
    tc_buffer_printf(
        sql, ") %s ELSE 0 END AS %s FROM ",
        time->falls ? "> INTERVAL '12 hours' THEN -1" : "< INTERVAL '-12 hours' THEN 1", mark.text);
    tc_column_name_add(builder->input, sql);
    tc_buffer_add(sql, "))");
}

void tc_query_builder_add_time(const tc_query_builder *builder, tc_buffer *sql)
{
    tc_time_column_add_value(&builder->time, builder->schema, sql);
    if (builder->passes_midnight)
        tc_buffer_printf(sql, " + CAST(%s AS INTEGER) * INTERVAL '1 day'",
                         tc_column_name_spare(builder->schema, "midnights").text);
}

/* A float cannot be a TIMECOL. Its multiple is sampled in its place, and it rides along as text,
 * so that it comes out exactly as it went in. */
static bool is_fractional(const tc_query_builder *builder)
{
    return tc_type_of(builder->time.type)->family == TC_FAMILY_FLOAT;
}

static tc_spare_name name_ticks(const tc_schema *schema)
{
    return tc_column_name_spare(schema, "ticks");
}

static void add_restored_time(const tc_query_builder *builder, tc_buffer *sql)
{
    tc_buffer_add(sql, "coalesce(CAST(");
    tc_column_name_add(builder->time.name, sql);
    tc_buffer_printf(sql, " AS DOUBLE), %s / %" PRId64 ".0) AS ", name_ticks(builder->schema).text,
                     builder->time.scale);
    tc_column_name_add(builder->time.name, sql);
}

static void add_plain_time(const tc_query_builder *builder, tc_buffer *sql)
{
    tc_query_builder_add_time(builder, sql);
    tc_buffer_add(sql, " AS ");
    tc_column_name_add(builder->time.name, sql);
}

static void add_columns(const tc_query_builder *builder,
                        void (*add_time)(const tc_query_builder *, tc_buffer *), tc_buffer *sql)
{
    const char *separator = "";
    for (size_t i = 0; i < builder->schema->count; i++) {
        if (builder->uses[i] == TC_COLUMN_LEFT_OUT || builder->uses[i] == TC_COLUMN_TIME_PART)
            continue;
        tc_buffer_add(sql, separator);
        if (builder->uses[i] == TC_COLUMN_TIME)
            add_time(builder, sql);
        else
            tc_column_name_add(builder->schema->fields[i].name, sql);
        separator = ", ";
    }
}

static void add_split_time(const tc_query_builder *builder, tc_buffer *sql)
{
    const char *name = builder->time.name;
    tc_buffer_add(sql, "CAST(");
    tc_column_name_add(name, sql);
    tc_buffer_printf(sql, " * %" PRId64 " AS BIGINT) AS %s, CAST(", builder->time.scale,
                     name_ticks(builder->schema).text);
    tc_column_name_add(name, sql);
    tc_buffer_add(sql, " AS TEXT) AS ");
    tc_column_name_add(name, sql);
}

static tc_status add_filter(const tc_query_builder *builder, tc_buffer *sql, tc_error *err)
{
    const tc_options *options = builder->options;
    const struct {
        const char *flag, *text, *comparison;
    } bounds[] = {{"--from", options->from, " >= "}, {"--to", options->to, " < "}};
    const char *joint = " WHERE ";
    if (builder->skips_timeless) {
        tc_buffer_add(sql, joint);
        tc_query_builder_add_time(builder, sql);
        tc_buffer_add(sql, " IS NOT NULL");
        joint = " AND ";
    }
    for (size_t i = 0; i < TC_COUNT(bounds); i++) {
        if (!bounds[i].text)
            continue;
        tc_buffer_add(sql, joint);
        joint = " AND ";
        tc_query_builder_add_time(builder, sql);
        tc_buffer_add(sql, bounds[i].comparison);
        TC_TRY(tc_time_column_bound(&builder->time, bounds[i].flag, bounds[i].text, options->zone,
                                    sql, err));
    }
    return TC_OK;
}

static tc_status add_data(const tc_query_builder *builder, tc_buffer *sql, tc_error *err)
{
    const tc_options *options = builder->options;
    const bool lists_columns = options->columns.count || is_fractional(builder) ||
                               tc_time_column_is_computed(&builder->time);
    if (!lists_columns && !options->from && !options->to && !builder->skips_timeless) {
        tc_query_builder_add_input(builder, sql);
        return TC_OK;
    }
    tc_buffer_add(sql, "(SELECT ");
    if (lists_columns)
        add_columns(builder, is_fractional(builder) ? add_split_time : add_plain_time, sql);
    tc_buffer_add(sql, lists_columns ? " FROM " : "* FROM ");
    tc_query_builder_add_input(builder, sql);
    TC_TRY(add_filter(builder, sql, err));
    tc_buffer_add(sql, ")");
    return TC_OK;
}

tc_status tc_query_builder_write_sql(const tc_query_builder *builder, tc_buffer *sql, tc_error *err)
{
    tc_buffer_add(sql, is_fractional(builder) ? "SELECT " : "SELECT *");
    if (is_fractional(builder))
        add_columns(builder, add_restored_time, sql);
    tc_buffer_printf(sql, " FROM %s(DATA => ", builder->function);
    TC_TRY(add_data(builder, sql, err));
    add_keys(builder, " PARTITION BY (", ")", sql);

    tc_buffer_add(sql, ", TIMECOL => DESCRIPTOR(");
    if (is_fractional(builder))
        tc_buffer_add(sql, name_ticks(builder->schema).text);
    else
        tc_column_name_add(builder->time.name, sql);
    tc_buffer_printf(sql, "), %s => %" PRId64 ", LAYOUT => 'rows'", builder->argument,
                     builder->amount);
    if (builder->options->gap) {
        tc_buffer_add(sql, ", GAP => ");
        TC_TRY(tc_time_column_gap(&builder->time, builder->options->gap, sql, err));
    }
    tc_buffer_add(sql, ")");
    return tc_buffer_check(sql, err);
}

tc_status tc_query_builder_write_timeless(const tc_query_builder *builder, tc_buffer *sql,
                                          tc_error *err)
{
    tc_buffer_add(sql, "SELECT true FROM ");
    tc_column_name_add(builder->input, sql);
    tc_buffer_add(sql, " WHERE ");
    tc_time_column_add_value(&builder->time, builder->schema, sql);
    tc_buffer_add(sql, " IS NULL");
    return tc_buffer_check(sql, err);
}

tc_status tc_query_builder_write_overlap(const tc_query_builder *builder, tc_buffer *sql,
                                         tc_error *err)
{
    const tc_spare_name first = tc_column_name_spare(builder->schema, "earliest");
    const tc_spare_name last = tc_column_name_spare(builder->schema, "latest");
    tc_buffer_add(sql, "SELECT true FROM (SELECT min(");
    tc_query_builder_add_time(builder, sql);
    tc_buffer_printf(sql, ") AS %s, max(", first.text);
    tc_query_builder_add_time(builder, sql);
    tc_buffer_printf(sql, ") AS %s", last.text);
    add_keys(builder, ", ", "", sql);
    tc_buffer_add(sql, " FROM ");
    tc_query_builder_add_input(builder, sql);
    tc_buffer_add(sql, " GROUP BY filename");
    add_keys(builder, ", ", "", sql);
    tc_buffer_printf(sql, ") QUALIFY %s < lag(%s) OVER (", first.text, last.text);
    add_keys(builder, "PARTITION BY ", " ", sql);
    tc_buffer_printf(sql, "ORDER BY %s, %s)", first.text, last.text);
    return tc_buffer_check(sql, err);
}
