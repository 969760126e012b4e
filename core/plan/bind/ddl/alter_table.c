#include "plan/bind/ddl/alter_table.h"

#include "plan/bind/common.h"
#include "plan/bind/ddl/column_value.h"
#include "plan/bind/ddl/table_builder.h"

static bool has_column(const tc_table_builder *builder, const char *name)
{
    tc_error error;
    return tc_schema_find(&builder->table.schema, name, &(uint32_t){0}, &error) == TC_OK ||
           error.sqlstate == TC_SQLSTATE_AMBIGUOUS_COLUMN;
}

static tc_status find_column(tc_binder *binder, const tc_table_builder *builder,
                             const tc_syntax *name, uint32_t *out)
{
    if (tc_schema_find(&builder->table.schema, name->text, out, binder->err) == TC_OK)
        return TC_OK;
    tc_bind_failed(binder, name);
    return TC_ERR_QUERY;
}

static tc_status refuse_taken(tc_binder *binder, const tc_table_builder *builder,
                              const tc_syntax *name)
{
    return tc_refuse_status_as(binder, name, TC_SQLSTATE_DUPLICATE_COLUMN,
                               "\"%s\" already has a column \"%s\"", builder->table.name,
                               name->text);
}

/* The older rows all get the value that the default has now. */
static tc_status add_column(tc_binder *binder, tc_table_builder *builder, const tc_syntax *node)
{
    const tc_syntax *column = node->operands.first;
    const uint32_t index = (uint32_t)builder->table.schema.count;
    if (has_column(builder, node->text)) {
        if (!node->alteration.is_conditional)
            return refuse_taken(binder, builder, node);
        tc_context_notice(binder->context, "column \"%s\" is there already, and stays as it is",
                          node->text);
        return TC_OK;
    }
    TC_TRY(tc_table_builder_add_column(binder, builder, column));
    TC_TRY(tc_bind_stored_constant(binder, &builder->table, index, NULL, column,
                                   &builder->columns[index].missing));
    builder->columns[index].was_added = true;
    for (const tc_syntax *key = column->next; key; key = key->next)
        TC_TRY(tc_table_builder_add_key(binder, builder, key));
    return TC_OK;
}

static bool holds(const uint32_t *columns, size_t count, uint32_t column)
{
    while (count > 0 && columns[count - 1] != column)
        count--;
    return count > 0;
}

/* The clause by which the stored rows are arranged that has the column; else NULL. */
static const char *clause_with(const tc_table_definition *table, uint32_t column)
{
    for (size_t i = 0; i < table->order.count; i++)
        if (table->order.keys[i].column == column)
            return "ORDER BY";
    for (size_t i = 0; i < table->level_count; i++)
        if (table->levels[i].column == column)
            return "PARTITION BY";
    return holds(table->distribution, table->distribution_count, column) ? "DISTRIBUTED BY" : NULL;
}

static tc_status check_droppable(tc_binder *binder, const tc_table_definition *table,
                                 uint32_t column, const tc_syntax *node)
{
    const char *clause = clause_with(table, column);
    if (clause || table->schema.count == 1) {
        (void)tc_refuse_as(binder, node, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                           "cannot drop column \"%s\": it is %s%s", node->text,
                           clause ? "in the table's " : "the table's only one",
                           clause ? clause : "");
        tc_error_hint(binder->err, "CREATE OR REPLACE TABLE ... AS SELECT rewrites the table");
        return TC_ERR_QUERY;
    }
    for (const tc_unique_key *key = table->keys; key < table->keys + table->key_count; key++) {
        if (!holds(key->columns, key->count, column))
            continue;
        (void)tc_refuse_as(binder, node, TC_SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                           "cannot drop column \"%s\": it is in the key \"%s\"", node->text,
                           key->name);
        tc_error_hint(binder->err, "drop that first, with DROP CONSTRAINT");
        return TC_ERR_QUERY;
    }
    return TC_OK;
}

/* Replaces a list of positions, which lacks `dropped`, by one for the table without that column. */
static tc_status shift(tc_binder *binder, const uint32_t **columns, size_t count, uint32_t dropped)
{
    uint32_t *shifted = tc_bind_array(binder, count, uint32_t);
    for (size_t i = 0; shifted && i < count; i++)
        shifted[i] = (*columns)[i] - ((*columns)[i] > dropped);
    return (*columns = shifted) ? TC_OK : TC_ERR_MEMORY;
}

static tc_status remove_column(tc_binder *binder, tc_table_builder *builder, uint32_t column)
{
    tc_table_definition *table = &builder->table;
    tc_sort_key *order = tc_bind_array(binder, table->order.count, tc_sort_key);
    if (!order)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < table->order.count; i++) {
        order[i] = table->order.keys[i];
        order[i].column -= order[i].column > column;
    }
    table->order.keys = order;
    for (size_t i = 0; i < table->level_count; i++)
        table->levels[i].column -= table->levels[i].column > column;
    for (size_t i = 0; i < table->key_count; i++)
        TC_TRY(shift(binder, &builder->keys[i].columns, builder->keys[i].count, column));
    size_t kept = 0;
    for (size_t i = 0; i < table->not_null_count; i++)
        if (builder->not_null[i] != column)
            builder->not_null[kept++] = builder->not_null[i] - (builder->not_null[i] > column);
    table->not_null_count = kept;
    const size_t later = --table->schema.count - column;
    memmove(builder->fields + column, builder->fields + column + 1,
            later * sizeof *builder->fields);
    memmove(builder->columns + column, builder->columns + column + 1,
            later * sizeof *builder->columns);
    return shift(binder, &table->distribution, table->distribution_count, column);
}

static tc_status drop_column(tc_binder *binder, tc_table_builder *builder, const tc_syntax *node)
{
    uint32_t column;
    if (node->alteration.is_conditional && !has_column(builder, node->text)) {
        tc_context_notice(binder->context, "there is no column \"%s\" to drop", node->text);
        return TC_OK;
    }
    TC_TRY(find_column(binder, builder, node, &column));
    TC_TRY(check_droppable(binder, &builder->table, column, node));
    return remove_column(binder, builder, column);
}

static tc_status rename_column(tc_binder *binder, tc_table_builder *builder, const tc_syntax *node)
{
    const tc_syntax *name = node->operands.first;
    uint32_t column;
    TC_TRY(find_column(binder, builder, node, &column));
    if (tc_table_builder_check_name(binder, builder, name, column) != TC_OK)
        return refuse_taken(binder, builder, name);
    builder->fields[column].name = name->text;
    return TC_OK;
}

static tc_status drop_key(tc_binder *binder, tc_table_builder *builder, const tc_syntax *node)
{
    tc_unique_key *key = tc_table_builder_find_key(builder, node->text);
    if (key)
        memmove(key, key + 1,
                (size_t)(builder->keys + --builder->table.key_count - key) * sizeof *key);
    else if (node->alteration.is_conditional)
        tc_context_notice(binder->context, "there is no constraint \"%s\" to drop", node->text);
    else
        return tc_refuse_status_as(binder, node, TC_SQLSTATE_UNDEFINED_OBJECT,
                                   "\"%s\" has no constraint \"%s\"", builder->table.name,
                                   node->text);
    return TC_OK;
}

static tc_status alter(tc_binder *binder, tc_table_builder *builder, const tc_syntax *node)
{
    switch (node->alteration.kind) {
    case TC_ALTER_ADD_COLUMN:
        return add_column(binder, builder, node);
    case TC_ALTER_DROP_COLUMN:
        return drop_column(binder, builder, node);
    case TC_ALTER_RENAME_COLUMN:
        return rename_column(binder, builder, node);
    case TC_ALTER_RENAME_TABLE:
        builder->table.name = node->operands.first->text;
        break;
    case TC_ALTER_ADD_KEY:
        if (node->alteration.is_conditional && node->text &&
            tc_table_builder_find_key(builder, node->text))
            break;
        return tc_table_builder_add_key(binder, builder, node->operands.first);
    case TC_ALTER_DROP_KEY:
        return drop_key(binder, builder, node);
    case TC_ALTER_SET:
    case TC_ALTER_RESET:
        return tc_table_builder_set_options(binder, builder, node->operands);
    }
    return TC_OK;
}

tc_status tc_bind_alterations(tc_binder *binder, const tc_table_definition *before,
                              tc_syntax_list alterations, tc_table_definition *out)
{
    tc_table_builder builder;
    TC_TRY(tc_table_builder_start(binder, before, alterations.count, &builder));
    for (const tc_syntax *node = alterations.first; node; node = node->next) {
        TC_TRY(tc_context_check(binder->context, binder->err));
        TC_TRY(alter(binder, &builder, node));
    }
    *out = builder.table;
    return TC_OK;
}
