#include "plan/bind/ddl/create_table.h"

#include <strings.h>

#include "data/time/calendar.h"
#include "data/time/interval.h"
#include "functions/expr/evaluator.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/partitions.h"
#include "plan/bind/ddl/table_builder.h"
#include "store/table/partitioning.h"

/* 1970 began on a Thursday. */
#define FIRST_MONDAY 4

tc_status tc_bind_column_list(tc_binder *binder, const tc_schema *schema, tc_syntax_list names,
                              uint32_t **out)
{
    bool seen[TC_MAX_COLUMNS] = {false};
    uint32_t *next = *out = tc_bind_array(binder, names.count, uint32_t);
    if (!next)
        return TC_ERR_MEMORY;
    for (const tc_syntax *item = names.first; item; item = item->next, next++) {
        const tc_syntax *name = item->kind == TC_SYNTAX_SORT_KEY ? item->operands.first : item;
        if (name->kind != TC_SYNTAX_NAME || name->qualifier)
            return tc_refuse_status_as(binder, name, TC_SQLSTATE_UNDEFINED_COLUMN,
                                       "expected the name of one of the table's columns");
        if (tc_schema_find(schema, name->text, next, binder->err) != TC_OK) {
            tc_bind_failed(binder, name);
            return TC_ERR_QUERY;
        }
        if (seen[*next])
            return tc_refuse_status_as(binder, name, TC_SQLSTATE_DUPLICATE_COLUMN,
                                       "column \"%s\" is listed twice", name->text);
        seen[*next] = true;
    }
    return TC_OK;
}

tc_status tc_bind_assigned(tc_binder *binder, const tc_syntax *node, const char *place,
                           tc_type type, tc_value *out)
{
    const tc_expr *value =
        tc_expr_cast(tc_maker_at(binder, node),
                     tc_bind_expression(binder, &(tc_scope){.name = place}, node), type);
    if (value && value->kind == TC_EXPR_CONSTANT)
        *out = *value->constant;
    else if (!value ||
             tc_evaluate_constant(binder->context, value, binder->arena, out, binder->err) != TC_OK)
        return tc_bind_failed(binder, node), binder->err->status;
    return TC_OK;
}

static tc_status bind_order(tc_binder *binder, const tc_syntax *clause, tc_table_definition *out)
{
    uint32_t *columns;
    TC_TRY(tc_bind_column_list(binder, &out->schema, clause->operands, &columns));
    tc_sort_key *keys = tc_bind_array(binder, clause->operands.count, tc_sort_key);
    if (!keys)
        return TC_ERR_MEMORY;
    out->order = (tc_ordering){clause->operands.count, keys};
    for (const tc_syntax *key = clause->operands.first; key; key = key->next)
        *keys++ = tc_sort_key_of(key, *columns++);
    return TC_OK;
}

static tc_status bind_distribution(tc_binder *binder, const tc_syntax *clause,
                                   tc_table_definition *out)
{
    const tc_syntax *key = clause->operands.first;
    tc_value shards = {TC_TYPE(INT64), .as.int64 = TC_DEFAULT_SHARDS};
    uint32_t *columns;
    if (!key)
        return TC_OK;
    TC_TRY(tc_bind_column_list(binder, &out->schema, key->operands, &columns));
    if (key->next)
        TC_TRY(tc_bind_constant(binder, key->next, "SHARDS", &shards));
    if (tc_type_of(shards.type)->family != TC_FAMILY_INTEGER || tc_value_integer(&shards) < 1 ||
        tc_value_integer(&shards) > TC_MAX_SHARDS)
        return tc_refuse_status_as(binder, key->next ? key->next : key,
                                   TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                                   "SHARDS must be a whole number from 1 to %d", TC_MAX_SHARDS);
    out->distribution = columns;
    out->distribution_count = key->operands.count;
    out->shard_count = (uint32_t)tc_value_integer(&shards);
    return TC_OK;
}

static tc_status bind_period(tc_binder *binder, const tc_syntax *every, tc_type type,
                             tc_partition_level *out)
{
    const int64_t unit = tc_nanos_per_unit(type);
    tc_value value;
    TC_TRY(tc_bind_assigned(binder, every, "EVERY", TC_TYPE(INTERVAL), &value));
    const tc_interval period = value.as.interval;
    const __int128_t nanos = tc_interval_nanos(&period);
    if (period.months != 0 && (period.days != 0 || period.nanos != 0))
        return tc_refuse_status(binder, every, "EVERY cannot mix months with days or hours");
    if (nanos <= 0)
        return tc_refuse_status(binder, every, "EVERY must be positive");
    if (period.months == 0 && (nanos % unit != 0 || nanos / unit > INT64_MAX))
        return tc_refuse_status(binder, every, "EVERY is too %s for a %s",
                                nanos % unit != 0 ? "fine" : "long", tc_type_name(type));
    out->counts_months = period.months != 0;
    out->step = out->counts_months ? period.months : (int64_t)(nanos / unit);
    if (!out->counts_months && nanos % (7 * TC_NANOS_PER_DAY) == 0)
        out->origin = FIRST_MONDAY * (TC_NANOS_PER_DAY / unit);
    return TC_OK;
}

static tc_status bind_steps(tc_binder *binder, const tc_syntax *every, const char *name,
                            tc_type type, tc_partition_level *level)
{
    if (!tc_type_can_partition(type))
        return tc_refuse_status(binder, every,
                                "PARTITION BY RANGE needs a date, a timestamp or an integer up to "
                                "BIGINT, but \"%s\" is %s",
                                name, tc_type_name(type));
    if (tc_type_of(type)->family == TC_FAMILY_TIME)
        return bind_period(binder, every, type, level);
    tc_value step;
    TC_TRY(tc_bind_constant(binder, every, "EVERY", &step));
    if (tc_type_of(step.type)->family != TC_FAMILY_INTEGER || tc_value_integer(&step) <= 0)
        return tc_refuse_status(binder, every, "EVERY must be a positive integer, as \"%s\" is %s",
                                name, tc_type_name(type));
    level->step = tc_value_integer(&step);
    return TC_OK;
}

/* `node` is RANGE or LIST of a key, which a step or a list of partitions may follow. */
static tc_status bind_level(tc_binder *binder, const tc_syntax *node, tc_table_definition *out)
{
    const tc_syntax *key = node->operands.first, *how = key->next;
    const bool is_range = strcasecmp(node->text, "RANGE") == 0;
    tc_partition_level *level = &out->levels[out->level_count++];
    if (!is_range && strcasecmp(node->text, "LIST") != 0)
        return tc_refuse_status(binder, node, "partitions go by RANGE or LIST, not %s", node->text);
    TC_TRY(tc_bind_partition_key(binder, key, &out->schema, level));
    const tc_field *column = &out->schema.fields[level->column];
    if (!how && level->geohash_length)
        return TC_OK;
    if (!how || how->next || (how->kind != TC_SYNTAX_CLAUSE && !is_range))
        return tc_refuse_status(binder, node, "%s",
                                is_range
                                    ? "RANGE needs either EVERY (step) or one list of partitions"
                                    : "LIST needs one list of partitions");
    return how->kind == TC_SYNTAX_CLAUSE
               ? tc_bind_partition_list(binder, how, is_range,
                                        tc_partition_key_type(level, &out->schema), level)
               : bind_steps(binder, how, column->name, column->type, level);
}

static tc_status bind_partitions(tc_binder *binder, const tc_syntax *clause,
                                 tc_table_definition *out)
{
    for (const tc_syntax *level = clause->operands.first; level; level = level->next)
        TC_TRY(bind_level(binder, level, out));
    return TC_OK;
}

/* By the primary key, or else by the first. */
static tc_status order_by_key(tc_binder *binder, tc_table_definition *out)
{
    const tc_unique_key *key = out->keys;
    for (size_t i = 0; i < out->key_count; i++)
        key = out->keys[i].is_primary ? &out->keys[i] : key;
    tc_sort_key *order = tc_bind_array(binder, key->count, tc_sort_key);
    for (size_t i = 0; order && i < key->count; i++)
        order[i].column = key->columns[i];
    out->order = (tc_ordering){key->count, order};
    return order ? TC_OK : TC_ERR_MEMORY;
}

static tc_status bind_layout(tc_binder *binder, const tc_statement *statement,
                             tc_table_definition *out)
{
    static const struct {
        const char *name;
        tc_status (*bind)(tc_binder *binder, const tc_syntax *clause, tc_table_definition *out);
    } kinds[] = {
        {"DISTRIBUTED", bind_distribution},
        {"PARTITION BY", bind_partitions},
        {"ORDER BY", bind_order},
    };
    bool seen[TC_COUNT(kinds)] = {false};
    for (const tc_syntax *clause = statement->clauses.first; clause; clause = clause->next) {
        for (size_t i = 0; i < TC_COUNT(kinds); i++) {
            if (strcmp(clause->text, kinds[i].name) != 0)
                continue;
            if (seen[i])
                return tc_refuse_status(binder, clause, "%s is given twice", clause->text);
            seen[i] = true;
            TC_TRY(kinds[i].bind(binder, clause, out));
        }
    }
    return out->order.count == 0 && out->key_count > 0 ? order_by_key(binder, out) : TC_OK;
}

tc_status tc_bind_definition(tc_binder *binder, const tc_statement *statement,
                             const tc_schema *derived, tc_table_definition *out)
{
    const tc_table_definition start = {statement->subject->text, *derived, .shard_count = 1};
    tc_table_builder builder;
    TC_TRY(tc_table_builder_start(binder, &start, statement->columns.count, &builder));
    for (const tc_syntax *column = statement->columns.first; column; column = column->next)
        TC_TRY(tc_table_builder_add_column(binder, &builder, column));
    for (const tc_syntax *key = statement->keys.first; key; key = key->next)
        TC_TRY(tc_table_builder_add_key(binder, &builder, key));
    TC_TRY(bind_layout(binder, statement, &builder.table));
    for (const tc_syntax *clause = statement->clauses.first; clause; clause = clause->next)
        if (strcmp(clause->text, "WITH") == 0)
            TC_TRY(tc_table_builder_set_options(binder, &builder, clause->operands));
    *out = builder.table;
    return TC_OK;
}
