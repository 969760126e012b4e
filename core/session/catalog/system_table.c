#include "session/catalog/system_table.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "data/types/pg_type.h"
#include "exec/memory_table.h"
#include "plan/bind/common.h"
#include "sql/parse.h"

static const tc_system_table *const families[] = {
    tc_object_tables,  tc_type_tables, tc_empty_tables,    tc_system_views,
    tc_session_tables, tc_role_tables, tc_activity_tables,
};

typedef struct tc_system_row_builder {
    tc_schema schema;
    tc_value *defaults, *row;
    tc_builder built;
    tc_arena scratch; /* for the row in hand */
    tc_status status;
} row_builder;

/* A table that the statement has read already. */
typedef struct tc_system_scan {
    const tc_system_table *table;
    tc_schema schema;
    tc_batch rows;
    const struct tc_system_scan *earlier;
} system_scan;

const tc_system_table *tc_system_table_at(size_t index)
{
    for (size_t i = 0; i < TC_COUNT(families); i++)
        for (const tc_system_table *table = families[i]; table->name; table++)
            if (index-- == 0)
                return table;
    return NULL;
}

const tc_system_table *tc_system_table_find(uint32_t schema, const char *name, bool is_function)
{
    for (size_t i = 0; i < TC_COUNT(families); i++)
        for (const tc_system_table *table = families[i]; table->name; table++)
            if (table->schema == schema && table->is_function == is_function &&
                strcasecmp(table->name, name) == 0)
                return table;
    return NULL;
}

tc_status tc_system_type(const char *name, size_t length, tc_type *out, tc_error *err)
{
    char text[32];
    snprintf(text, sizeof text, "%.*s", (int)length, name);
    return tc_domain_find(text, out) ? TC_OK : tc_type_find(text, out, err);
}

static tc_value *find_cell(const row_builder *self, const char *column)
{
    size_t index = 0;
    while (index < self->schema.count && strcmp(self->schema.fields[index].name, column) != 0)
        index++;
    assert(index < self->schema.count);
    return &self->row[index];
}

void tc_system_text(tc_system_rows *rows, const char *column, const char *text)
{
    row_builder *self = rows->builder;
    if (!text || self->status != TC_OK)
        return;
    tc_value *cell = find_cell(self, column);
    const size_t length = strlen(text);
    const char *copy = tc_arena_string(&self->scratch, text, length, rows->binder->err);
    cell->is_null = false;
    self->status = copy ? tc_type_parse(cell->type, copy, length, NULL, &self->scratch, &cell->as,
                                        rows->binder->err)
                        : TC_ERR_MEMORY;
}

void tc_system_number(tc_system_rows *rows, const char *column, int64_t number)
{
    tc_system_printf(rows, column, "%" PRId64, number);
}

void tc_system_printf(tc_system_rows *rows, const char *column, const char *format, ...)
{
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tc_system_text(rows, column, text);
}

void tc_system_buffer(tc_system_rows *rows, const char *column, tc_buffer *text)
{
    if (rows->builder->status == TC_OK)
        rows->builder->status = tc_buffer_check(text, rows->binder->err);
    tc_system_text(rows, column, text->data);
    tc_buffer_release(text);
}

void tc_system_value(tc_system_rows *rows, const char *column, tc_value value)
{
    row_builder *self = rows->builder;
    tc_value *cell = find_cell(self, column);
    assert(tc_type_equal(cell->type, value.type));
    *cell = value;
    if (self->status == TC_OK && tc_type_is_variable(value.type))
        self->status = tc_strings_keep(&cell->as.string, 1, &self->scratch, rows->binder->err);
}

void tc_system_end_row(tc_system_rows *rows)
{
    row_builder *self = rows->builder;
    if (self->status == TC_OK)
        self->status = tc_builder_append_values(&self->built, self->row, rows->binder->err);
    memcpy(self->row, self->defaults, self->schema.count * sizeof *self->row);
    tc_arena_clear(&self->scratch);
}

/* Steps over one column of a table's `columns`. */
static tc_status read_column(tc_binder *binder, const char **at, tc_field *field, tc_value *unset)
{
    const size_t name_length = strcspn(*at, " ");
    const char *type = *at + name_length + 1, *sign = type + strcspn(type, "=,");
    const char *end = sign + strcspn(sign, ",");
    if (!(field->name = tc_arena_string(binder->arena, *at, name_length, binder->err)))
        return TC_ERR_MEMORY;
    *at = end + strspn(end, ", ");
    TC_TRY(tc_system_type(type, (size_t)(sign - type), &field->type, binder->err));
    const tc_family family = tc_type_of(field->type)->family;
    const bool has_zero = family == TC_FAMILY_BOOLEAN || family == TC_FAMILY_INTEGER ||
                          family == TC_FAMILY_FLOAT ||
                          (family == TC_FAMILY_STRING && field->type.domain);
    *unset = (tc_value){field->type, .is_null = sign == end ? !has_zero : sign + 1 == end,
                        .as.bytes = {0}};
    return sign + 1 < end ? tc_type_parse(field->type, sign + 1, (size_t)(end - sign - 1), NULL,
                                          binder->arena, &unset->as, binder->err)
                          : TC_OK;
}

static tc_status start_builder(tc_binder *binder, const char *columns, row_builder *out)
{
    size_t count = 1;
    for (const char *at = columns; *at; at++)
        count += *at == ',';
    tc_field *fields = tc_bind_array(binder, count, tc_field);
    if (!fields || !(out->defaults = tc_bind_array(binder, 2 * count, tc_value)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        TC_TRY(read_column(binder, &columns, &fields[i], &out->defaults[i]));
    out->schema = (tc_schema){count, fields};
    out->row = memcpy(out->defaults + count, out->defaults, count * sizeof *out->row);
    return tc_builder_init(&out->built, binder->context->memory, &out->schema, binder->err);
}

static tc_status make_rows(tc_tables *tables, tc_binder *binder, system_scan *out)
{
    row_builder self = {.scratch.memory = binder->context->memory};
    tc_system_rows rows = {tc_tables_session(tables), .binder = binder, .builder = &self};
    tc_status status = start_builder(binder, out->table->columns, &self);
    /* While views are bound for their columns, no rows are needed, and pg_attribute has none yet.
     */
    if (status == TC_OK && out->table->fill && !tables->lists_columns &&
        (status = tc_objects_of(tables, &rows.objects, binder->err)) == TC_OK)
        status = out->table->fill(&rows);
    if (status == TC_OK && (status = self.status) == TC_OK)
        status = tc_batch_copy(&self.built.batch, binder->arena, &out->rows, binder->err);
    out->schema = self.schema;
    tc_builder_release(&self.built);
    tc_arena_release(&self.scratch);
    return status;
}

static const tc_plan *bind_rows(tc_tables *tables, tc_binder *binder, const tc_syntax *name,
                                const tc_system_table *table)
{
    const system_scan *scan = tables->system.scans;
    while (scan && scan->table != table)
        scan = scan->earlier;
    if (!scan) {
        tc_binder lasting = *binder;
        lasting.arena = tables->lists_columns ? binder->arena : tc_tables_arena(tables);
        system_scan *made = tc_bind_array(&lasting, 1, system_scan);
        if (!made)
            return NULL;
        *made = (system_scan){table, .earlier = tables->system.scans};
        if (make_rows(tables, &lasting, made) != TC_OK)
            return NULL;
        scan = made;
        if (!tables->lists_columns)
            tables->system.scans = made;
    }
    return tc_plan_scan_batch(tc_maker_at(binder, name), table->name, scan->schema, &scan->rows);
}

/* As a stored view does, it sees nothing of the query around it. */
static const tc_plan *bind_view(tc_binder *binder, const tc_syntax *name, const char *query)
{
    const tc_statement *statement;
    if (tc_sql_parse_at(query, TC_MAX(name->position, 1), binder->arena, &statement, binder->err) !=
        TC_OK)
        return NULL;
    const tc_outer *outer = binder->outer;
    binder->outer = NULL;
    const tc_plan *plan = tc_bind_relation(binder, statement->subject);
    binder->outer = outer;
    return plan;
}

const tc_plan *tc_bind_system_table(tc_tables *tables, tc_binder *binder, const tc_syntax *relation,
                                    const tc_system_table *table)
{
    return table->query ? bind_view(binder, relation, table->query)
                        : bind_rows(tables, binder, relation, table);
}
