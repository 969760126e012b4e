#include "plan/bind/dml/on_conflict.h"

#include "base/text/names.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"
#include "plan/bind/dml/change.h"

static bool names_column(tc_syntax_list names, const tc_schema *schema, uint32_t column)
{
    uint32_t found;
    tc_error unknown;
    for (const tc_syntax *name = names.first; name; name = name->next)
        if (tc_schema_find(schema, name->text, &found, &unknown) == TC_OK && found == column)
            return true;
    return false;
}

bool tc_is_arbiter(const tc_statement *statement, const tc_table_definition *table,
                   const tc_unique_key *key)
{
    const tc_syntax *target =
        statement->on_conflict ? statement->on_conflict->conflict.target : NULL;
    if (!target || target->text)
        return !target || tc_names_match(target->text, key->name);
    bool is = target->operands.count == key->count;
    for (size_t i = 0; is && i < key->count; i++)
        is = names_column(target->operands, &table->schema, key->columns[i]);
    return is;
}

tc_status tc_bind_conflict_target(tc_binder *binder, const tc_statement *statement,
                                  const tc_table_definition *table)
{
    const tc_syntax *clause = statement->on_conflict, *target = clause->conflict.target;
    uint32_t *columns;
    if (!target && clause->operands.count > 0)
        return tc_refuse_status_as(binder, clause, TC_SQLSTATE_SYNTAX_ERROR,
                                   "DO UPDATE needs a key, as in ON CONFLICT (device, time)");
    if (!target)
        return TC_OK;
    if (!target->text)
        TC_TRY(tc_bind_column_list(binder, &table->schema, target->operands, &columns));
    for (size_t i = 0; i < table->key_count; i++)
        if (tc_is_arbiter(statement, table, &table->keys[i]))
            return TC_OK;
    if (target->text)
        return tc_refuse_status_as(binder, target, TC_SQLSTATE_UNDEFINED_OBJECT,
                                   "\"%s\" has no constraint \"%s\"", table->name, target->text);
    return tc_refuse_status_as(binder, target, TC_SQLSTATE_INVALID_COLUMN_REFERENCE,
                               "\"%s\" has no PRIMARY KEY or UNIQUE of just these columns",
                               table->name);
}

tc_status tc_conflict_schema(tc_binder *binder, const tc_schema *table, tc_schema *out)
{
    const size_t width = table->count;
    tc_field *fields = tc_bind_array(binder, 2 * width + 1, tc_field);
    if (!fields)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < 2 * width; i++)
        fields[i] = table->fields[i % width];
    fields[2 * width] = (tc_field){"", TC_TYPE(INT64)};
    *out = (tc_schema){2 * width + 1, fields};
    return TC_OK;
}

const tc_plan *tc_bind_do_update(tc_binder *binder, const tc_statement *statement,
                                 const tc_table_definition *table, const tc_plan *conflicts)
{
    const tc_syntax *clause = statement->on_conflict;
    const tc_expr_maker maker = tc_maker_at(binder, clause);
    const size_t width = table->schema.count;
    const char *name = statement->alias ? statement->alias : statement->subject->text;
    tc_origin *origins = tc_bind_array(binder, 2 * width + 1, tc_origin);
    tc_field *fields = tc_bind_array(binder, width + 1, tc_field);
    if (!conflicts || !origins || !fields)
        return NULL;
    for (size_t i = 0; i <= 2 * width; i++)
        origins[i] = (tc_origin){.table = i < width ? name : i < 2 * width ? "excluded" : NULL};
    const tc_scope scope = {&conflicts->schema, .origins = origins};
    const tc_plan *rows = conflicts;
    if (clause->conflict.where)
        rows = tc_plan_filter(maker, rows,
                              tc_bind_condition(binder, &scope, clause->conflict.where, "WHERE"));
    if (rows)
        rows = tc_bind_assignments(binder, clause, clause->operands, table, rows, &scope);
    const tc_expr **columns = rows ? tc_plan_columns(maker, &rows->schema) : NULL;
    if (!columns)
        return NULL;
    memcpy(fields, table->schema.fields, width * sizeof *fields);
    fields[width] = rows->schema.fields[2 * width];
    columns[width] = columns[2 * width];
    return tc_plan_project(maker, rows, fields, columns, width + 1);
}
