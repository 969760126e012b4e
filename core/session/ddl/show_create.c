/* SHOW CREATE TABLE: the statement that would create the table as it is now, without its rows. */
#include <inttypes.h>

#include "data/numeric/decimal.h"
#include "data/time/calendar.h"
#include "plan/bind/ddl/column_value.h"
#include "session/commands/listing.h"
#include "session/ddl/ddl.h"
#include "sql/parse.h"

static const tc_field fields[] = {{"create_statement", {.id = TC_TYPE_STRING}}};
const tc_schema tc_show_create_schema = {TC_COUNT(fields), fields};

static void print_names(const tc_table_definition *table, const uint32_t *columns, size_t count,
                        tc_buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        tc_buffer_add(out, i == 0 ? "(" : ", ");
        tc_sql_print_name(table->schema.fields[columns[i]].name, out);
    }
    tc_buffer_add(out, ")");
}

static void print_literal(const tc_value *value, tc_buffer *out)
{
    tc_spelling text;
    tc_spell(&text, value->type, &value->as, NULL, out->memory);
    tc_buffer_add_quoted(out, text.bytes, text.length, '\'');
    out->failed |= !tc_spelling_release(&text);
}

/* `ticks_per_day` gives the unit of `ticks`. */
static void print_span(int64_t ticks, int64_t ticks_per_day, tc_buffer *out)
{
    const tc_interval span = {.days = (int32_t)(ticks / ticks_per_day),
                              .nanos = ticks % ticks_per_day * (TC_NANOS_PER_DAY / ticks_per_day)};
    print_literal(&(tc_value){TC_TYPE(INTERVAL), .as.interval = span}, out);
}

static void print_column(const tc_table_definition *table, uint32_t column, tc_buffer *out)
{
    const tc_field *field = &table->schema.fields[column];
    const tc_column_info info = tc_definition_column(table, column);
    const tc_type plain = TC_PLAIN_DECIMAL;
    tc_sql_print_name(field->name, out);
    tc_buffer_add(out, " ");
    if (info.default_sql && strcmp(info.default_sql, TC_SERIAL_DEFAULT) == 0) {
        tc_buffer_add(out, field->type.id == TC_TYPE_INT64   ? "BIGSERIAL"
                           : field->type.id == TC_TYPE_INT16 ? "SMALLSERIAL"
                                                             : "SERIAL");
        return;
    }
    if (field->type.never_rounds && field->type.precision == plain.precision &&
        field->type.scale == plain.scale)
        tc_buffer_add(out, field->type.element ? "DECIMAL[]" : "DECIMAL");
    else
        tc_modifier_print(info.modifier, field->type, out);
    if (tc_definition_is_not_null(table, column))
        tc_buffer_add(out, " NOT NULL");
    if (info.default_sql)
        tc_buffer_printf(out, " DEFAULT %s", info.default_sql);
}

static void print_key(const tc_table_definition *table, const tc_unique_key *key, tc_buffer *out)
{
    tc_buffer_add(out, ",\n  CONSTRAINT ");
    tc_sql_print_name(key->name, out);
    tc_buffer_add(out, key->is_primary           ? " PRIMARY KEY "
                       : key->nulls_not_distinct ? " UNIQUE NULLS NOT DISTINCT "
                                                 : " UNIQUE ");
    print_names(table, key->columns, key->count, out);
}

static bool lists_values(const tc_partition_level *level)
{
    for (const tc_partition_range *range = level->ranges;
         range < level->ranges + level->range_count; range++) {
        const tc_value *start = &range->start.value, *end = &range->end.value;
        if (start->is_null || end->is_null ||
            tc_type_of(start->type)->compare(&start->as, &end->as) != 0)
            return false;
    }
    return true;
}

/* Of the partition whose first range this is. */
static void print_values(const tc_partition_level *level, const tc_partition_range *first,
                         tc_buffer *out)
{
    for (const tc_partition_range *range = first; range < level->ranges + level->range_count;
         range++) {
        if (range->number != first->number)
            continue;
        tc_buffer_add(out, range == first ? " VALUES (" : ", ");
        print_literal(&range->start.value, out);
    }
    tc_buffer_add(out, ")");
}

static void print_border(const char *word, const tc_border *border, const char *if_after,
                         tc_buffer *out)
{
    if (border->value.is_null)
        return;
    tc_buffer_printf(out, " %s (", word);
    print_literal(&border->value, out);
    tc_buffer_printf(out, ")%s", border->is_after ? if_after : "");
}

/* The names of partitions are not kept, so they are numbered. */
static void print_list(const tc_partition_level *level, bool is_list, tc_buffer *out)
{
    const char *before = " (";
    int64_t last = INT64_MIN;
    for (const tc_partition_range *range = level->ranges;
         range < level->ranges + level->range_count; range++) {
        if (range->number <= last)
            continue;
        tc_buffer_printf(out, "%s\n  PARTITION p%" PRId64, before, last = range->number);
        before = ",";
        if (is_list) {
            print_values(level, range, out);
        } else {
            print_border("START", &range->start, " EXCLUSIVE", out);
            print_border("END", &range->end, " INCLUSIVE", out);
        }
    }
    if (level->has_default)
        tc_buffer_printf(out, "%s\n  DEFAULT PARTITION others", before);
    tc_buffer_add(out, "\n)");
}

static void print_step(const tc_partition_level *level, tc_type type, tc_buffer *out)
{
    tc_buffer_add(out, " EVERY (");
    if (tc_type_of(type)->family != TC_FAMILY_TIME) {
        tc_buffer_printf(out, "%" PRId64, level->step);
    } else if (level->counts_months) {
        tc_buffer_printf(out, "INTERVAL '%" PRId64 " month%s'", level->step,
                         level->step == 1 ? "" : "s");
    } else {
        tc_buffer_add(out, "INTERVAL ");
        print_span(level->step, tc_units_per_day(type), out);
    }
    tc_buffer_add(out, ")");
}

static void print_level(const tc_table_definition *table, size_t index, tc_buffer *out)
{
    const tc_partition_level *level = &table->levels[index];
    const tc_field *field = &table->schema.fields[level->column];
    const bool is_list = !level->step && (!level->ranges || lists_values(level));
    tc_buffer_printf(out, "\n%sPARTITION BY %s (%s", index > 0 ? "SUB" : "",
                     is_list ? "LIST" : "RANGE", level->geohash_length ? "ST_GeoHash(" : "");
    tc_sql_print_name(field->name, out);
    if (level->geohash_length)
        tc_buffer_printf(out, ", %u)", level->geohash_length);
    tc_buffer_add(out, index > 0 && level->ranges ? ") SUBPARTITION TEMPLATE" : ")");
    if (level->step)
        print_step(level, field->type, out);
    else if (level->ranges)
        print_list(level, is_list, out);
}

static void print_order(const tc_table_definition *table, tc_buffer *out)
{
    for (size_t i = 0; i < table->order.count; i++) {
        const tc_sort_key key = table->order.keys[i];
        tc_buffer_add(out, i == 0 ? "\nORDER BY (" : ", ");
        tc_sql_print_name(table->schema.fields[key.column].name, out);
        tc_buffer_add(out, key.descending ? " DESC" : "");
        if (key.nulls_first != key.descending)
            tc_buffer_add(out, key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
    tc_buffer_add(out, table->order.count > 0 ? ")" : "");
}

static void print_table(const tc_table_definition *table, tc_buffer *out)
{
    tc_buffer_add(out, "CREATE TABLE ");
    tc_sql_print_name(table->name, out);
    for (uint32_t i = 0; i < table->schema.count; i++) {
        tc_buffer_add(out, i == 0 ? " (\n  " : ",\n  ");
        print_column(table, i, out);
    }
    for (size_t i = 0; i < table->key_count; i++)
        print_key(table, &table->keys[i], out);
    tc_buffer_add(out, "\n)");
    if (table->distribution_count > 0) {
        tc_buffer_add(out, "\nDISTRIBUTED BY ");
        print_names(table, table->distribution, table->distribution_count, out);
        tc_buffer_printf(out, " SHARDS %u", table->shard_count);
    }
    for (size_t i = 0; i < table->level_count; i++)
        print_level(table, i, out);
    print_order(table, out);
    if (table->ttl) {
        tc_buffer_add(out, "\nWITH (ttl = ");
        print_span(table->ttl, TC_MICROS_PER_DAY, out);
        tc_buffer_add(out, ")");
    }
}

tc_status tc_run_show_create(tc_statement_attempt *run, tc_error *err)
{
    const tc_stored_table *table;
    TC_TRY(tc_statement_attempt_find_stored(run, &table, err));
    tc_listing listing = {run->context, &tc_show_create_schema, .is_text = true};
    tc_buffer text = {.memory = run->context->memory};
    print_table(&table->definition, &text);
    tc_listing_add_lines(&listing, &text);
    tc_buffer_release(&text);
    return tc_listing_finish(&listing, run->handler, run->handler_self, err);
}
