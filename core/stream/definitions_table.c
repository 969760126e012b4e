#include "stream/definitions_table.h"

#include <strings.h>

#include "base/text/names.h"
#include "data/types/array.h"
#include "exec/memory_table.h"
#include "functions/expr/evaluator.h"
#include "plan/bind/common.h"
#include "sql/parse.h"

typedef enum {
    ID,
    SCHEMA,
    NAME,
    ACTIVE,
    FUNCTION,
    ARGUMENTS,
    QUERY,
    READERS,
    COLUMNS
} column;

#define TEXTS                                          \
    {                                                  \
        .id = TC_TYPE_ARRAY, .element = TC_TYPE_STRING \
    }

static const tc_field fields[COLUMNS] = {
    {"id", {.id = TC_TYPE_INT32}},      {"schema", {.id = TC_TYPE_STRING}},
    {"name", {.id = TC_TYPE_STRING}},   {"active", {.id = TC_TYPE_BOOLEAN}},
    {"tgfunc", {.id = TC_TYPE_STRING}}, {"tgargs", TEXTS},
    {"query", {.id = TC_TYPE_STRING}},  {"queries", TEXTS},
};

/* By tc_live_kind. */
static const struct {
    const char *name;
    uint32_t columns[COLUMNS];
    size_t count;
} tables[] = {
    {"streams", {SCHEMA, NAME, READERS}, 3},
    {"transforms", {ID, SCHEMA, NAME, ACTIVE, FUNCTION, ARGUMENTS, QUERY}, 7},
    {"views", {ID, SCHEMA, NAME, ACTIVE, QUERY}, 5},
};

static tc_value text_value(const char *text)
{
    return (tc_value){TC_TYPE(STRING), !text,
                      .as.string = tc_string_borrow(text ? text : "", text ? strlen(text) : 0)};
}

static tc_status array_value(tc_binder *binder, char *const *names, size_t count, tc_value *out)
{
    const tc_expr_maker maker = {binder->context, binder->arena, binder->err, 0};
    const tc_expr **elements = tc_bind_array(binder, count, const tc_expr *);
    for (size_t i = 0; elements && i < count; i++)
        elements[i] = tc_expr_untyped(maker, names[i]);
    const tc_expr *array = !elements ? NULL
                           : count == 0
                               ? tc_expr_untyped(maker, "{}")
                               : tc_expr_call(maker, TC_ARRAY_CONSTRUCTOR, elements, count);
    array = tc_expr_cast(maker, array, fields[ARGUMENTS].type);
    return array ? tc_evaluate_constant(binder->context, array, binder->arena, out, binder->err)
                 : binder->err->status;
}

static tc_status list_readers(tc_binder *binder, const tc_definition_set *set, const char *name,
                              tc_value *out)
{
    char **readers = tc_bind_array(binder, set->count, char *);
    size_t count = 0;
    for (size_t i = 0; readers && i < set->count; i++) {
        const Tercet__StreamDefinition *stored = set->items[i]->stored;
        if (stored->source && tc_names_match(stored->source, name))
            readers[count++] = stored->name;
    }
    return readers ? array_value(binder, readers, count, out) : TC_ERR_MEMORY;
}

static tc_status add_row(tc_binder *binder, const tc_definition_set *set,
                         const tc_live_definition *definition, tc_builder *rows)
{
    const Tercet__StreamDefinition *stored = definition->stored;
    const tc_statement *statement;
    TC_TRY(tc_sql_parse(stored->sql, strlen(stored->sql), binder->arena, &statement, binder->err));
    const tc_syntax *alias = statement ? statement->source : NULL;
    tc_value row[COLUMNS] = {
        [ID] = {TC_TYPE(INT32), .as.int32 = (int32_t)stored->id},
        [SCHEMA] = text_value("public"),
        [NAME] = text_value(stored->name),
        [ACTIVE] = {TC_TYPE(BOOLEAN), .as.boolean = definition->is_active},
        [FUNCTION] = text_value(stored->address     ? "tercet.publish"
                                : stored->n_targets ? "pipelinedb.insert_into_stream"
                                                    : stored->function),
        [QUERY] = text_value(alias && alias->operands.first
                                 ? stored->sql + alias->operands.first->position - 1
                                 : NULL)};
    TC_TRY(stored->address ? array_value(binder, &stored->address, 1, &row[ARGUMENTS])
           : stored->n_targets
               ? array_value(binder, stored->targets, stored->n_targets, &row[ARGUMENTS])
               : array_value(binder, stored->arguments, stored->n_arguments, &row[ARGUMENTS]));
    TC_TRY(list_readers(binder, set, stored->name, &row[READERS]));
    return tc_builder_append_values(rows, row, binder->err);
}

static tc_status copy_rows(tc_binder *binder, const tc_definition_set *set, size_t kind,
                           tc_batch *out)
{
    tc_builder rows;
    tc_status status =
        tc_builder_init(&rows, binder->arena->memory, &(tc_schema){COLUMNS, fields}, binder->err);
    for (size_t i = 0; status == TC_OK && i < set->count; i++)
        if (set->items[i]->stored->kind == kind)
            status = add_row(binder, set, set->items[i], &rows);
    if (status == TC_OK)
        status = tc_batch_copy(&rows.batch, binder->arena, out, binder->err);
    tc_builder_release(&rows);
    return status;
}

const tc_plan *tc_bind_definitions_table(tc_binder *binder, const tc_definition_set *set,
                                         const tc_syntax *name)
{
    static const tc_sort_key by_id = {.column = ID};
    const tc_expr_maker maker = tc_maker_at(binder, name);
    size_t kind = 0;
    while (kind < TC_COUNT(tables) && strcasecmp(tables[kind].name, name->text) != 0)
        kind++;
    if (kind == TC_COUNT(tables))
        return tc_refuse_as(binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                            "pipelinedb has only streams, transforms and views, not \"%s\"",
                            name->text);
    const tc_schema all = {COLUMNS, fields};
    tc_schema shown;
    tc_batch *rows = tc_bind_array(binder, 1, tc_batch);
    const tc_expr **columns = rows ? tc_plan_columns(maker, &all) : NULL;
    if (!columns || copy_rows(binder, set, kind, rows) != TC_OK ||
        tc_schema_pick(&all, tables[kind].columns, tables[kind].count, binder->arena, &shown,
                       binder->err) != TC_OK)
        return NULL;
    for (size_t i = 0; i < shown.count; i++)
        columns[i] = columns[tables[kind].columns[i]];
    const tc_plan *scan = tc_plan_scan_batch(maker, tables[kind].name, all, rows);
    return tc_plan_project(maker, tc_plan_sort(maker, scan, (tc_ordering){1, &by_id}), shown.fields,
                           columns, shown.count);
}
