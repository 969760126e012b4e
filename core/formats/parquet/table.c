#include "formats/parquet/table.h"

#include "data/batch/schema_copy.h"
#include "formats/file_list.h"
#include "formats/file_methods.h"
#include "formats/name_list.h"
#include "functions/expr/coerce.h"
#include "objects/location.h"

#define LEAST_SPLIT_BYTES ((uint64_t)2 << 20)
#define LEAST_OBJECT_SPLIT_BYTES ((uint64_t)16 << 20)

static void describe_column(const tc_table *table, size_t column, tc_buffer *out)
{
    const char *unreadable = ((const tc_parquet_table *)table)->unreadable[column];
    if (unreadable)
        tc_buffer_printf(out, "cannot be read: %s", unreadable);
}

void tc_parquet_table_destroy(tc_table *table)
{
    tc_parquet_table *self = (tc_parquet_table *)table;
    tc_file_close(&self->spool);
    tc_arena_release(&self->arena);
    tc_free(self);
}

static uint64_t least_split_bytes(const tc_table *table)
{
    return tc_location_is_object(table->name) ? LEAST_OBJECT_SPLIT_BYTES : LEAST_SPLIT_BYTES;
}

static tc_status find_undeclared(tc_context *context, const tc_table *table, const char **name,
                                 const char **path, tc_error *err)
{
    (void)context, (void)err;
    *name = ((const tc_parquet_table *)table)->undeclared;
    *path = ((const tc_parquet_table *)table)->undeclared_path;
    return TC_OK;
}

static const char *path_of(const tc_table *table, size_t file)
{
    const tc_parquet_table *self = (const tc_parquet_table *)table;
    return file < self->file_count ? self->files[file].input.path : NULL;
}

static tc_status scan(const tc_table *table, tc_context *context, const tc_scan_request *request,
                      tc_source **out, tc_error *err)
{
    return tc_parquet_table_scan(table, context, request, NULL, out, err);
}

static const struct tc_file_methods file_methods = {.least_split_bytes = least_split_bytes,
                                                    .find_undeclared = find_undeclared,
                                                    .path = path_of,
                                                    .scan_without = tc_parquet_table_scan,
                                                    .path_of_batch = tc_parquet_path_of_batch};

static const tc_table_methods methods = {.scan = scan,
                                         .encode = tc_parquet_table_encode,
                                         .describe_column = describe_column,
                                         .destroy = tc_parquet_table_destroy,
                                         .files = &file_methods,
                                         .can_prune = true};

tc_parquet_table *tc_parquet_table_create(tc_memory *memory, tc_error *err)
{
    tc_parquet_table *self = tc_alloc(memory, 1, sizeof *self, err);
    if (self)
        *self = (tc_parquet_table){
            .table = {&methods, .name = "files", .reach = TC_REACH_SHARED, .has_final_types = true},
            .arena.memory = memory,
            .spool = TC_FILE_CLOSED};
    return self;
}

tc_status tc_parquet_table_add_columns(tc_parquet_table *table, const tc_schema *schema,
                                       tc_error *err)
{
    tc_arena *arena = &table->arena;
    const size_t before = table->table.schema.count, count = before + schema->count;
    if (count > TC_MAX_COLUMNS)
        return tc_fail(err, TC_ERR_LIMIT, "the files of %s have more than %d columns together",
                       table->table.name, TC_MAX_COLUMNS);
    const tc_schema *copy = tc_schema_copy(schema, arena, err);
    tc_field *fields = tc_arena_alloc(arena, count, sizeof *fields, err);
    uint64_t *page_bytes = tc_arena_alloc(arena, count, sizeof *page_bytes, err);
    const char **unreadable = tc_arena_alloc(arena, count, sizeof *unreadable, err);
    if (!copy || !fields || !page_bytes || !unreadable)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        fields[i] = i < before ? table->fields[i] : copy->fields[i - before];
        page_bytes[i] = i < before ? table->page_bytes[i] : 0;
        unreadable[i] = i < before ? table->unreadable[i] : NULL;
    }
    table->table.schema = (tc_schema){count, table->fields = fields};
    table->page_bytes = page_bytes;
    table->unreadable = unreadable;
    return TC_OK;
}

tc_status tc_parquet_table_add_names(tc_parquet_table *table, tc_field *fields, size_t count,
                                     tc_error *err)
{
    tc_name_list *known = tc_name_list_create(table->arena.memory, NULL, 0, err);
    if (!known)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < table->table.schema.count; i++)
        tc_name_list_add(known, table->fields[i].name);
    size_t added = 0;
    for (size_t i = 0; i < count; i++)
        if (tc_name_list_find(known, fields[i].name) == TC_NO_CELL)
            fields[added++] = (tc_field){.name = fields[i].name};
    tc_free(known);
    return added > 0 ? tc_parquet_table_add_columns(table, &(tc_schema){added, fields}, err)
                     : TC_OK;
}

tc_status tc_parquet_table_widen(tc_parquet_table *table, size_t column, tc_type type,
                                 const char *holder, tc_error *err)
{
    tc_field *field = &table->fields[column];
    tc_unifier unifier = {0};
    /* Instants are read as TIMESTAMP_NS from files in which they have nanoseconds. */
    if (TC_MIN(field->type.id, type.id) == TC_TYPE_TIMESTAMPTZ &&
        TC_MAX(field->type.id, type.id) == TC_TYPE_TIMESTAMP_NS) {
        field->type = TC_TYPE(TIMESTAMP_NS);
    } else if (tc_unifier_add(&unifier, &(tc_expr){TC_EXPR_COLUMN, .type = field->type}) &&
               tc_unifier_add(&unifier, &(tc_expr){TC_EXPR_COLUMN, .type = type})) {
        field->type = tc_type_equal(field->type, type) ? type : tc_unifier_result(&unifier);
    } else {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATATYPE_MISMATCH,
                        "column \"%s\" is %s in %s, but %s in the files before it", field->name,
                        tc_type_name(type), holder, tc_type_name(field->type));
        tc_error_hint(err, "declare its type with CREATE EXTERNAL TABLE");
        return TC_ERR_DATA;
    }
    return TC_OK;
}

static tc_status add_up(tc_parquet_table *self, tc_error *err)
{
    uint64_t rows = 0;
    for (const tc_parquet_table_file *at = self->files; at < self->files + self->file_count; at++) {
        for (size_t i = 0; i < at->group_count; i++)
            if ((rows += at->group_rows[i]) >= TC_PARQUET_MOST_ROWS)
                return tc_fail(err, TC_ERR_LIMIT, "%s has 2^48 rows or more", self->table.name);
        self->table.bytes += at->input.size;
        if (at->input.is_stream || tc_path_names_own_descriptor(at->input.path))
            self->table.reach = TC_REACH_PRIVATE;
    }
    for (size_t i = 0; i < self->table.schema.count; i++)
        if (self->fields[i].type.id == TC_TYPE_NULL)
            self->fields[i].type = TC_TYPE(STRING);
    if (self->shards.count > 0) {
        self->table.kind = TC_TABLE_SHARDS;
        self->table.reach = TC_REACH_SHARDED;
    }
    return TC_OK;
}

tc_status tc_parquet_table_finish(tc_status status, tc_parquet_table *table, tc_table **out,
                                  tc_error *err)
{
    *out = NULL;
    if (!table)
        return TC_ERR_MEMORY;
    if (status == TC_OK)
        status = add_up(table, err);
    if (status == TC_OK)
        *out = &table->table;
    else
        tc_parquet_table_destroy(&table->table);
    return status;
}
