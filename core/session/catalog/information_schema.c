#include "session/catalog/information_schema.h"

#include <strings.h>

#include "exec/memory_table.h"
#include "plan/bind/common.h"
#include "plan/bind/refuse.h"

#define TEXT(name)               \
    {                            \
        name,                    \
        {                        \
            .id = TC_TYPE_STRING \
        }                        \
    }

static const tc_field table_fields[] = {TEXT("table_schema"), TEXT("table_name"),
                                        TEXT("table_type")};
static const tc_field column_fields[] = {
    TEXT("table_schema"), TEXT("table_name"),
    TEXT("column_name"),  {"ordinal_position", {.id = TC_TYPE_INT32}},
    TEXT("data_type"),    TEXT("is_nullable")};

typedef struct {
    const char *name, *type;
    const tc_stored_table *stored; /* may be NULL */
    const tc_schema *columns;      /* NULL where only binding it can tell */
} relation;

static tc_value text(const char *string)
{
    return (tc_value){TC_TYPE(STRING), .as.string = tc_string_borrow(string, strlen(string))};
}

static tc_status examine_live(tc_store *store, tc_binder *binder, relation *out)
{
    const tc_live_definition *live;
    TC_TRY(tc_read_snapshot_find(store, out->name, &live, binder->err));
    if (live) {
        const bool is_stream = live->stored->kind == TC_LIVE_STREAM;
        out->type = is_stream ? "FOREIGN" : "VIEW";
        out->columns = tc_columns_copy(&live->columns, is_stream, binder->arena, binder->err);
    }
    return live && !out->columns ? TC_ERR_MEMORY : TC_OK;
}

/* In the order in which a query looks for the name. */
static tc_status examine(tc_tables *tables, tc_binder *binder, const char *name, relation *out)
{
    *out = (relation){.name = name, .type = "EXTERNAL TABLE"};
    if (tc_tables_find(tables, name))
        return TC_OK;
    TC_TRY(tc_store_find(&tables->store, name, &out->stored, binder->err));
    if (out->stored) {
        out->type = "BASE TABLE";
        out->columns = &out->stored->table.schema;
        return TC_OK;
    }
    if (binder->catalog->find_declared(binder->catalog->self, TC_DECLARED_VIEW, name))
        out->type = "VIEW";
    return examine_live(&tables->store, binder, out);
}

/* A view that no longer binds, or files that are gone, have no columns. */
static tc_status bind_columns(tc_tables *tables, const tc_binder *binder, relation *out)
{
    tc_read_snapshot *read_snapshot = &tables->store.read_snapshot;
    const bool only_described = read_snapshot->only_describes;
    tc_binder own = *binder;
    own.ctes = NULL;
    tables->lists_columns = read_snapshot->only_describes = true;
    const tc_plan *plan =
        tc_bind_relation(&own, &(tc_syntax){.kind = TC_SYNTAX_NAME, .text = out->name});
    tables->lists_columns = false;
    read_snapshot->only_describes = only_described;
    out->columns = plan ? &plan->schema : NULL;
    const tc_status status = plan ? TC_OK : own.err->status;
    return status == TC_ERR_MEMORY || status == TC_ERR_CANCELLED ? status : TC_OK;
}

static bool is_nullable(const relation *found, size_t column)
{
    for (size_t i = 0; found->stored && i < found->stored->definition.not_null_count; i++)
        if (found->stored->definition.not_null[i] == column)
            return false;
    return true;
}

static tc_status add_rows(tc_tables *tables, tc_binder *binder, const char *name,
                          bool wants_columns, tc_builder *rows)
{
    relation found;
    TC_TRY(examine(tables, binder, name, &found));
    if (!wants_columns)
        return tc_builder_append_values(
            rows, (tc_value[]){text("public"), text(name), text(found.type)}, binder->err);
    /* A view of this very table is bound only for its own columns. */
    if (!found.columns && !tables->lists_columns)
        TC_TRY(bind_columns(tables, binder, &found));
    for (size_t i = 0; found.columns && i < found.columns->count; i++) {
        const tc_field *column = &found.columns->fields[i];
        const tc_value row[] = {text("public"),
                                text(name),
                                text(column->name),
                                {TC_TYPE(INT32), .as.int32 = (int32_t)i + 1},
                                text(tc_type_name(column->type)),
                                text(is_nullable(&found, i) ? "YES" : "NO")};
        TC_TRY(tc_builder_append_values(rows, row, binder->err));
    }
    return TC_OK;
}

static void note_name(void *names, const char *name)
{
    tc_buffer_append(names, name, strlen(name) + 1);
}

tc_status tc_bind_information(tc_tables *tables, tc_binder *binder, const tc_syntax *name,
                              const tc_plan **out)
{
    const bool wants_columns = strcasecmp(name->text, "columns") == 0;
    if (!wants_columns && strcasecmp(name->text, "tables") != 0)
        return tc_refuse_status_as(
            binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
            "unknown table \"%s\": information_schema has only tables and columns", name->text);
    const tc_schema schema = wants_columns ? (tc_schema){TC_COUNT(column_fields), column_fields}
                                           : (tc_schema){TC_COUNT(table_fields), table_fields};
    tc_batch *kept = tc_bind_array(binder, 1, tc_batch);
    if (!kept)
        return TC_ERR_MEMORY;
    tc_buffer names = {.memory = tables->context->memory};
    tc_builder rows;
    tc_status status = tc_builder_init(&rows, names.memory, &schema, binder->err);
    if (status == TC_OK)
        status = tc_tables_list(tables, note_name, &names, binder->err);
    if (status == TC_OK)
        status = tc_buffer_check(&names, binder->err);
    for (size_t at = 0; status == TC_OK && at < names.length; at += strlen(names.data + at) + 1)
        status = add_rows(tables, binder, names.data + at, wants_columns, &rows);
    if (status == TC_OK)
        status = tc_batch_copy(&rows.batch, binder->arena, kept, binder->err);
    tc_builder_release(&rows);
    tc_buffer_release(&names);
    TC_TRY(status);
    *out = tc_plan_scan_batch(tc_maker_at(binder, name), name->text, schema, kept);
    return *out ? TC_OK : binder->err->status;
}
