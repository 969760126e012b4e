#include "coordinator/cli/recipe.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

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

static tc_status mark_list(tc_recipe *recipe, char *list, bool as_keys, tc_error *err)
{
    do {
        uint32_t column;
        TC_TRY(take_name(recipe->schema, &list, &column, err));
        tc_column_use *use = &recipe->uses[column];
        if (as_keys && *use == TC_COLUMN_TIME)
            return tc_fail(err, TC_ERR_QUERY, "\"%s\" is the time column",
                           recipe->schema->fields[column].name);
        if (*use == TC_COLUMN_LEFT_OUT)
            *use = as_keys ? TC_COLUMN_KEY : TC_COLUMN_CARRIED;
    } while (*list);
    return TC_OK;
}

static tc_status mark_named(tc_recipe *recipe, tc_words lists, bool as_keys, tc_arena *arena,
                            tc_error *err)
{
    for (size_t i = 0; i < lists.count; i++) {
        char *list = tc_arena_string(arena, lists.items[i], strlen(lists.items[i]), err);
        const tc_status status = list ? mark_list(recipe, list, as_keys, err) : TC_ERR_MEMORY;
        if (status != TC_OK) {
            tc_error_wrap(err, as_keys ? "--by" : "--columns");
            return status;
        }
    }
    return TC_OK;
}

tc_status tc_recipe_choose_columns(tc_recipe *recipe, tc_glimpse *glimpse, tc_error *err)
{
    const tc_options *options = recipe->options;
    const tc_schema *schema = recipe->schema = &glimpse->schema;
    TC_TRY(tc_time_column_find(glimpse, options->time_column, &recipe->time, err));
    tc_column_use *uses = tc_arena_alloc(&glimpse->arena, schema->count, sizeof *uses, err);
    if (!(recipe->uses = uses))
        return TC_ERR_MEMORY;
    uses[recipe->time.column] = TC_COLUMN_TIME;
    TC_TRY(mark_named(recipe, options->by, true, &glimpse->arena, err));
    TC_TRY(mark_named(recipe, options->columns, false, &glimpse->arena, err));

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
    tc_glimpse_list_columns(glimpse, err);
    tc_error_hint(err, "tercet query \"DESCRIBE 'FILE'\" shows how each column is read");
    for (uint32_t i = 0; i < schema->count; i++)
        if (uses[i] == TC_COLUMN_CARRIED && tc_glimpse_holds_amounts(glimpse, i))
            tc_error_hint(err, "\"%s\" " TC_AMOUNTS_ARE_TEXT, schema->fields[i].name);
    return TC_ERR_DATA;
}

static void add_name(const char *name, tc_text *sql)
{
    tc_text_add_quoted(sql, name, strlen(name), '"');
}

/* A float cannot be a TIMECOL. Its multiple is sampled in its place, and it rides along as text,
 * so that it comes out exactly as it went in. */
static bool is_fractional(const tc_recipe *recipe)
{
    return tc_type_of(recipe->time.type)->family == TC_FAMILY_FLOAT;
}

typedef struct {
    char text[32];
} spare_name;

/* A name that no column has. */
static spare_name name_ticks(const tc_schema *schema)
{
    spare_name name = {"ticks"};
    for (size_t i = 0, attempt = 1; i < schema->count;) {
        const bool is_taken = strcasecmp(schema->fields[i].name, name.text) == 0;
        if (is_taken)
            snprintf(name.text, sizeof name.text, "ticks%zu", ++attempt);
        i = is_taken ? 0 : i + 1;
    }
    return name;
}

static void add_restored_time(const tc_recipe *recipe, tc_text *sql)
{
    tc_text_add(sql, "coalesce(CAST(");
    add_name(recipe->time.field->name, sql);
    tc_text_printf(sql, " AS DOUBLE), %s / %" PRId64 ".0) AS ", name_ticks(recipe->schema).text,
                   recipe->time.scale);
    add_name(recipe->time.field->name, sql);
}

static void add_plain_time(const tc_recipe *recipe, tc_text *sql)
{
    tc_time_column_add_value(&recipe->time, sql);
    tc_text_add(sql, " AS ");
    add_name(recipe->time.field->name, sql);
}

static void add_columns(const tc_recipe *recipe, void (*add_time)(const tc_recipe *, tc_text *),
                        tc_text *sql)
{
    const char *separator = "";
    for (size_t i = 0; i < recipe->schema->count; i++) {
        if (recipe->uses[i] == TC_COLUMN_LEFT_OUT)
            continue;
        tc_text_add(sql, separator);
        if (recipe->uses[i] == TC_COLUMN_TIME)
            add_time(recipe, sql);
        else
            add_name(recipe->schema->fields[i].name, sql);
        separator = ", ";
    }
}

static void add_split_time(const tc_recipe *recipe, tc_text *sql)
{
    const char *name = recipe->time.field->name;
    tc_text_add(sql, "CAST(");
    add_name(name, sql);
    tc_text_printf(sql, " * %" PRId64 " AS BIGINT) AS %s, CAST(", recipe->time.scale,
                   name_ticks(recipe->schema).text);
    add_name(name, sql);
    tc_text_add(sql, " AS TEXT) AS ");
    add_name(name, sql);
}

static tc_status add_filter(const tc_recipe *recipe, tc_text *sql, tc_error *err)
{
    const tc_options *options = recipe->options;
    const struct {
        const char *flag, *text, *comparison;
    } bounds[] = {{"--from", options->from, " >= "}, {"--to", options->to, " < "}};
    const char *joint = " WHERE ";
    if (recipe->skips_timeless) {
        tc_text_add(sql, joint);
        add_name(recipe->time.field->name, sql);
        tc_text_add(sql, " IS NOT NULL");
        joint = " AND ";
    }
    for (size_t i = 0; i < TC_COUNT(bounds); i++) {
        if (!bounds[i].text)
            continue;
        tc_text_add(sql, joint);
        joint = " AND ";
        tc_time_column_add_value(&recipe->time, sql);
        tc_text_add(sql, bounds[i].comparison);
        TC_TRY(tc_time_column_bound(&recipe->time, bounds[i].flag, bounds[i].text, options->zone,
                                    sql, err));
    }
    return TC_OK;
}

static tc_status add_data(const tc_recipe *recipe, tc_text *sql, tc_error *err)
{
    const tc_options *options = recipe->options;
    const bool lists_columns =
        options->columns.count || is_fractional(recipe) || recipe->time.notation;
    if (!lists_columns && !options->from && !options->to && !recipe->skips_timeless) {
        add_name(TC_RECIPE_TABLE, sql);
        return TC_OK;
    }
    tc_text_add(sql, "(SELECT ");
    if (lists_columns)
        add_columns(recipe, is_fractional(recipe) ? add_split_time : add_plain_time, sql);
    tc_text_add(sql, lists_columns ? " FROM " : "* FROM ");
    add_name(TC_RECIPE_TABLE, sql);
    TC_TRY(add_filter(recipe, sql, err));
    tc_text_add(sql, ")");
    return TC_OK;
}

static void add_keys(const tc_recipe *recipe, tc_text *sql)
{
    size_t count = 0;
    for (size_t i = 0; i < recipe->schema->count; i++) {
        if (recipe->uses[i] == TC_COLUMN_KEY) {
            tc_text_add(sql, count++ ? ", " : " PARTITION BY (");
            add_name(recipe->schema->fields[i].name, sql);
        }
    }
    tc_text_add(sql, count ? ")" : "");
}

tc_status tc_recipe_write_sql(const tc_recipe *recipe, tc_text *sql, tc_error *err)
{
    tc_text_add(sql, is_fractional(recipe) ? "SELECT " : "SELECT *");
    if (is_fractional(recipe))
        add_columns(recipe, add_restored_time, sql);
    tc_text_printf(sql, " FROM %s(DATA => ", recipe->function);
    TC_TRY(add_data(recipe, sql, err));
    add_keys(recipe, sql);

    tc_text_add(sql, ", TIMECOL => DESCRIPTOR(");
    if (is_fractional(recipe))
        tc_text_add(sql, name_ticks(recipe->schema).text);
    else
        add_name(recipe->time.field->name, sql);
    tc_text_printf(sql, "), %s => %" PRId64 ", LAYOUT => 'rows'", recipe->argument, recipe->amount);
    if (recipe->options->gap) {
        tc_text_add(sql, ", GAP => ");
        TC_TRY(tc_time_column_gap(&recipe->time, recipe->options->gap, sql, err));
    }
    tc_text_add(sql, ")");
    return tc_text_check(sql, err);
}

tc_status tc_recipe_write_timeless(const tc_recipe *recipe, tc_text *sql, tc_error *err)
{
    tc_text_add(sql, "SELECT true FROM \"" TC_RECIPE_TABLE "\" WHERE ");
    add_name(recipe->time.field->name, sql);
    tc_text_add(sql, " IS NULL");
    return tc_text_check(sql, err);
}
