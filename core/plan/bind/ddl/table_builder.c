#include "plan/bind/ddl/table_builder.h"

#include <strings.h>

#include "base/text/names.h"
#include "data/time/calendar.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/column_value.h"
#include "plan/bind/ddl/create_table.h"
#include "plan/bind/ddl/declaration.h"

#define MOST_KEYS 32
#define MOST_TTL_DAYS 36600000

tc_status tc_table_builder_start(tc_binder *binder, const tc_table_definition *from, size_t room,
                                 tc_table_builder *out)
{
    const size_t most = TC_MIN(from->schema.count + room, TC_MAX_COLUMNS) + from->not_null_count;
    *out = (tc_table_builder){*from, tc_bind_array(binder, most, tc_field),
                              tc_bind_array(binder, most, tc_column_info),
                              tc_bind_array(binder, most, uint32_t),
                              tc_bind_array(binder, from->key_count + MOST_KEYS, tc_unique_key)};
    if (!out->fields || !out->columns || !out->not_null || !out->keys)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < from->schema.count; i++) {
        out->fields[i] = from->schema.fields[i];
        out->columns[i] = tc_definition_column(from, i);
    }
    for (size_t i = 0; i < from->not_null_count; i++)
        out->not_null[i] = from->not_null[i];
    for (size_t i = 0; i < from->key_count; i++)
        out->keys[i] = from->keys[i];
    out->table.next_column_id = tc_definition_next_id(from);
    out->table.schema.fields = out->fields;
    out->table.columns = out->columns;
    out->table.not_null = out->not_null;
    out->table.keys = out->keys;
    return TC_OK;
}

tc_status tc_table_builder_check_name(tc_binder *binder, const tc_table_builder *builder,
                                      const tc_syntax *name, uint32_t own)
{
    for (size_t i = 0; i < builder->table.schema.count; i++)
        if (i != own && tc_names_match(builder->fields[i].name, name->text))
            return tc_refuse_status_as(binder, name, TC_SQLSTATE_DUPLICATE_COLUMN,
                                       "column \"%s\" is declared twice", name->text);
    return TC_OK;
}

static void forbid_nulls(tc_table_builder *builder, uint32_t column)
{
    if (!tc_definition_is_not_null(&builder->table, column))
        builder->not_null[builder->table.not_null_count++] = column;
}

/* A default must mean the same whatever is dropped later. Deeper nodes are left to the binder,
 * which refuses them. */
static tc_status check_stands_alone(tc_binder *binder, const tc_syntax *node, unsigned depth)
{
    if (node->kind == TC_SYNTAX_QUERY)
        return tc_refuse_status_as(binder, node, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                   "a DEFAULT cannot have a subquery");
    if (node->kind == TC_SYNTAX_CALL && strcasecmp(node->text, "nextval") == 0)
        return tc_refuse_status_as(binder, node, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                   "nextval is not supported yet");
    if (node->kind == TC_SYNTAX_CALL &&
        tc_bind_find_declared(binder, TC_DECLARED_FUNCTION, node->text))
        return tc_refuse_status_as(binder, node, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                   "a DEFAULT can call only built-in functions, not %s",
                                   node->text);
    for (const tc_syntax *part = node->operands.first; part && depth < TC_MAX_EXPR_DEPTH;
         part = part->next)
        TC_TRY(check_stands_alone(binder, part, depth + 1));
    return TC_OK;
}

/* Takes the buffer. */
static const char *keep_text(tc_binder *binder, tc_buffer *text)
{
    const char *kept = tc_buffer_check(text, binder->err) == TC_OK
                           ? tc_arena_string(binder->arena, text->data, text->length, binder->err)
                           : NULL;
    tc_buffer_release(text);
    return kept;
}

/* A literal time is kept as what it means now, so that neither a later session's time zone nor, for
 * 'today', the clock can move it. */
static tc_status bind_default(tc_binder *binder, tc_table_builder *builder, uint32_t index,
                              const tc_syntax *column)
{
    const tc_syntax *node = column->column.default_value;
    const tc_syntax *literal = node->kind == TC_SYNTAX_CAST ? node->operands.first : node;
    tc_value value;
    TC_TRY(check_stands_alone(binder, node, 0));
    builder->columns[index].default_sql =
        node->kind == TC_SYNTAX_NULL ? NULL : column->column.default_sql;
    TC_TRY(tc_bind_stored_constant(binder, &builder->table, index, NULL, node, &value));
    const tc_type_id scalar = value.type.element ? (tc_type_id)value.type.element : value.type.id;
    if (literal->kind != TC_SYNTAX_STRING || value.is_null ||
        tc_types[scalar].family != TC_FAMILY_TIME)
        return TC_OK;
    tc_buffer text = {.memory = binder->arena->memory};
    tc_buffer_add(&text, "'");
    tc_value_print(&value, binder->context->zone, &text);
    tc_buffer_add(&text, "'");
    return (builder->columns[index].default_sql = keep_text(binder, &text)) ? TC_OK : TC_ERR_MEMORY;
}

/* The integer type of a SERIAL; NULL for any other type. */
static const char *serial_type(const char *name)
{
    return strcasecmp(name, "SERIAL") == 0        ? "INTEGER"
           : strcasecmp(name, "BIGSERIAL") == 0   ? "BIGINT"
           : strcasecmp(name, "SMALLSERIAL") == 0 ? "SMALLINT"
                                                  : NULL;
}

tc_status tc_table_builder_add_column(tc_binder *binder, tc_table_builder *builder,
                                      const tc_syntax *column)
{
    const uint32_t index = (uint32_t)builder->table.schema.count;
    const tc_syntax *type = column->operands.first;
    const char *serial = serial_type(type->text);
    if (index >= TC_MAX_COLUMNS || builder->table.next_column_id == TC_NO_TABLE_COLUMN)
        return tc_fail_as(binder->err, TC_ERR_LIMIT, TC_SQLSTATE_TOO_MANY_COLUMNS,
                          "a table has more than %d columns", TC_MAX_COLUMNS);
    TC_TRY(tc_table_builder_check_name(binder, builder, column, index));
    builder->fields[index].name = column->text;
    builder->columns[index] = (tc_column_info){.id = builder->table.next_column_id++};
    if (tc_type_find_modified(serial ? serial : type->text, &builder->fields[index].type,
                              &builder->columns[index].modifier, binder->err) != TC_OK) {
        tc_bind_failed(binder, type);
        return TC_ERR_QUERY;
    }
    builder->table.schema.count++;
    if (serial) {
        builder->columns[index].default_sql = TC_SERIAL_DEFAULT;
        tc_context_notice(
            binder->context,
            "the SERIAL column \"%s\" does not number its rows: each must be given a value",
            column->text);
    }
    if (column->column.is_not_null || serial)
        forbid_nulls(builder, index);
    return column->column.default_value ? bind_default(binder, builder, index, column) : TC_OK;
}

tc_unique_key *tc_table_builder_find_key(const tc_table_builder *builder, const char *name)
{
    for (size_t i = 0; i < builder->table.key_count; i++)
        if (tc_names_match(builder->keys[i].name, name))
            return &builder->keys[i];
    return NULL;
}

/* As PostgreSQL names them: t_pkey or t_a_b_key, and then a number if that is taken. */
static const char *make_key_name(tc_binder *binder, const tc_table_builder *builder,
                                 const tc_unique_key *key)
{
    for (unsigned number = 0;; number++) {
        tc_buffer text = {.memory = binder->arena->memory};
        tc_buffer_add(&text, builder->table.name);
        for (size_t i = 0; !key->is_primary && i < key->count; i++)
            tc_buffer_printf(&text, "_%s", builder->fields[key->columns[i]].name);
        tc_buffer_add(&text, key->is_primary ? "_pkey" : "_key");
        if (number > 0)
            tc_buffer_printf(&text, "%u", number);
        const char *name = keep_text(binder, &text);
        if (!name || !tc_table_builder_find_key(builder, name))
            return name;
    }
}

tc_status tc_table_builder_add_key(tc_binder *binder, tc_table_builder *builder,
                                   const tc_syntax *key)
{
    uint32_t *columns;
    if (builder->table.key_count >= MOST_KEYS)
        return tc_fail(binder->err, TC_ERR_LIMIT, "a table has more than %d keys", MOST_KEYS);
    if (key->text && tc_table_builder_find_key(builder, key->text))
        return tc_refuse_status_as(binder, key, TC_SQLSTATE_DUPLICATE_TABLE,
                                   "the constraint \"%s\" already exists", key->text);
    for (size_t i = 0; key->key.is_primary && i < builder->table.key_count; i++)
        if (builder->keys[i].is_primary)
            return tc_refuse_status_as(binder, key, TC_SQLSTATE_INVALID_TABLE_DEFINITION,
                                       "a table has only one PRIMARY KEY");
    TC_TRY(tc_bind_column_list(binder, &builder->table.schema, key->operands, &columns));
    /* Equal intervals may have different bytes, and keys are compared by their bytes. */
    for (size_t i = 0; i < key->operands.count; i++)
        if (builder->table.schema.fields[columns[i]].type.id == TC_TYPE_INTERVAL)
            return tc_refuse_status_as(binder, key, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                       "an INTERVAL in a PRIMARY KEY or UNIQUE is not supported");
    tc_unique_key added = {key->text, columns, key->operands.count, key->key.is_primary,
                           key->key.nulls_not_distinct};
    if (!added.name && !(added.name = make_key_name(binder, builder, &added)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; added.is_primary && i < added.count; i++)
        forbid_nulls(builder, columns[i]);
    builder->keys[builder->table.key_count++] = added;
    return TC_OK;
}

/* Years and months count as the longest that there are, so that no row goes early. */
static tc_status bind_ttl(tc_binder *binder, const tc_syntax *node, tc_table_definition *table)
{
    tc_value value;
    if (!tc_definition_can_expire(table)) {
        (void)tc_refuse_as(binder, node, TC_SQLSTATE_INVALID_TABLE_DEFINITION,
                           "a ttl drops whole partitions, and \"%s\" is not partitioned by time",
                           table->name);
        tc_error_hint(binder->err,
                      "create it with PARTITION BY RANGE (time) EVERY (INTERVAL '1 day')");
        return TC_ERR_QUERY;
    }
    TC_TRY(tc_bind_assigned(binder, node, "ttl", TC_TYPE(INTERVAL), &value));
    const tc_interval given = value.as.interval;
    const int64_t days =
        given.months / 12 * INT64_C(366) + given.months % 12 * INT64_C(31) + given.days;
    const __int128_t micros = (__int128_t)days * TC_MICROS_PER_DAY + given.nanos / 1000;
    if (micros <= 0 || micros > MOST_TTL_DAYS * TC_MICROS_PER_DAY)
        return tc_refuse_status_as(binder, node, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                                   "ttl must be a positive interval of at most 100,000 years");
    table->ttl = (int64_t)micros;
    return TC_OK;
}

tc_status tc_table_builder_set_options(tc_binder *binder, tc_table_builder *builder,
                                       tc_syntax_list options)
{
    for (const tc_syntax *option = options.first; option; option = option->next) {
        if (strcasecmp(option->text, "ttl") != 0)
            return tc_refuse_status_as(
                binder, option, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                "%s is not supported: of the storage parameters, a table has only ttl",
                option->text);
        builder->table.ttl = 0;
        if (option->kind == TC_SYNTAX_ARGUMENT)
            TC_TRY(bind_ttl(binder, option->operands.first, &builder->table));
    }
    return TC_OK;
}
