#include "store/table/stored_table.h"

#include "base/message.h"
#include "proto/catalog.pb-c.h"
#include "store/codec/page.h"
#include "store/scan/scan.h"

static tc_status scan(const tc_table *table, tc_context *context, const tc_scan_request *request,
                      tc_source **out, tc_error *err)
{
    return tc_stored_scan((const tc_stored_table *)table, context, request, out, err);
}

static tc_status encode(const tc_table *base, tc_buffer *out, tc_error *err)
{
    const tc_stored_table *table = (const tc_stored_table *)base;
    tc_buffer definition = {.memory = out->memory};
    Tercet__StoredTable message = TERCET__STORED_TABLE__INIT;
    message.segments = tc_alloc(out->memory, table->segment_count, sizeof *message.segments, err);
    const tc_status status = message.segments
                                 ? tc_definition_encode(&table->definition, &definition, err)
                                 : TC_ERR_MEMORY;
    if (status == TC_OK) {
        message.definition = (ProtobufCBinaryData){definition.length, (uint8_t *)definition.data};
        message.folder = (char *)table->folder;
        message.prunes = table->prunes;
        message.uses_statistics = table->uses_statistics;
        for (; message.n_segments < table->segment_count; message.n_segments++)
            message.segments[message.n_segments] = table->segments[message.n_segments].message;
        tc_message_pack(&message.base, out);
    }
    tc_free(message.segments);
    tc_buffer_release(&definition);
    return status == TC_OK ? tc_buffer_check(out, err) : status;
}

static void add_role(tc_buffer *out, size_t start, const char *role)
{
    tc_buffer_add(out, out->length > start ? ", " : "");
    tc_buffer_add(out, role);
}

static void describe_column(const tc_table *table, size_t column, tc_buffer *out)
{
    const tc_table_definition *definition = &((const tc_stored_table *)table)->definition;
    const size_t start = out->length;
    for (size_t i = 0; i < definition->not_null_count; i++)
        if (definition->not_null[i] == column)
            add_role(out, start, "not null");
    for (size_t i = 0; i < definition->distribution_count; i++)
        if (definition->distribution[i] == column)
            add_role(out, start, "distribution key");
    for (size_t i = 0; i < definition->level_count; i++)
        if (definition->levels[i].column == column)
            add_role(out, start, "partition key");
    for (size_t i = 0; i < definition->order.count; i++) {
        if (definition->order.keys[i].column != column)
            continue;
        add_role(out, start, "sort key");
        tc_buffer_printf(out, " %zu%s", i + 1,
                         definition->order.keys[i].descending ? " descending" : "");
    }
}

static void destroy(tc_table *table)
{
    tc_stored_table_destroy((tc_stored_table *)table);
}

static const tc_table_methods methods = {.scan = scan,
                                         .encode = encode,
                                         .describe_column = describe_column,
                                         .destroy = destroy,
                                         .can_prune = true};

const tc_stored_table *tc_stored_table_of(const tc_table *table)
{
    return table->methods == &methods ? (const tc_stored_table *)table : NULL;
}

tc_status tc_stored_table_create(tc_memory *memory, const tc_fs *fs, const char *folder,
                                 const void *definition, size_t length, tc_stored_table **out,
                                 tc_error *err)
{
    *out = NULL;
    tc_stored_table *table = tc_alloc(memory, 1, sizeof *table, err);
    if (!table)
        return TC_ERR_MEMORY;
    *table = (tc_stored_table){
        .arena.memory = memory, .fs = *fs, .prunes = true, .uses_statistics = true};
    table->folder = tc_arena_string(&table->arena, folder, strlen(folder), err);
    const tc_status status = table->folder ? tc_definition_decode(definition, length, &table->arena,
                                                                  &table->definition, err)
                                           : TC_ERR_MEMORY;
    if (status != TC_OK) {
        tc_stored_table_destroy(table);
        return status;
    }
    table->table = (tc_table){
        .methods = &methods,
        .kind = TC_TABLE_STORED,
        .name = table->definition.name,
        .schema = table->definition.schema,
        .reach = TC_REACH_SHARED,
        .has_final_types = true,
    };
    *out = table;
    return TC_OK;
}

tc_status tc_stored_table_add(tc_stored_table *table, const void *entry, size_t length,
                              tc_error *err)
{
    TC_TRY(tc_grow(table->arena.memory, &table->segments, &table->segment_capacity,
                   table->segment_count + 1, sizeof *table->segments, err));
    tc_segment_entry *added = &table->segments[table->segment_count];
    TC_TRY(tc_segment_entry_decode(&table->definition, entry, length, &table->arena, added, err));
    table->table.bytes += added->rows * tc_schema_row_bytes(&table->table.schema);
    table->segment_count++;
    return TC_OK;
}

void tc_stored_table_destroy(tc_stored_table *table)
{
    if (!table)
        return;
    tc_free(table->segments);
    tc_arena_release(&table->arena);
    tc_free(table);
}

tc_status tc_stored_table_decode(tc_context *context, const void *bytes, size_t length,
                                 tc_table **out, tc_error *err)
{
    tc_arena arena = {.memory = context->memory};
    const Tercet__StoredTable *message;
    tc_stored_table *table = NULL;
    tc_status status =
        tc_message_unpack(&tercet__stored_table__descriptor, bytes, length, &arena, &message, err);
    if (status == TC_OK)
        status =
            tc_stored_table_create(context->memory, context->fs, message->folder,
                                   message->definition.data, message->definition.len, &table, err);
    for (size_t i = 0; status == TC_OK && i < message->n_segments; i++)
        status =
            tc_stored_table_add(table, message->segments[i].data, message->segments[i].len, err);
    if (status == TC_OK) {
        table->prunes = message->prunes;
        table->uses_statistics = message->uses_statistics;
    } else {
        tc_stored_table_destroy(table);
    }
    tc_arena_release(&arena);
    *out = status == TC_OK ? &table->table : NULL;
    return status;
}

uint64_t tc_stored_table_rows(const tc_stored_table *table)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < table->segment_count; i++)
        rows += table->segments[i].rows;
    return rows;
}

uint64_t tc_stored_table_pages(const tc_stored_table *table)
{
    uint64_t pages = 0;
    for (size_t i = 0; i < table->segment_count; i++)
        pages += tc_pages_for(table->segments[i].rows);
    return pages;
}

static void keep_extreme(tc_value *extreme, const void *bound, int direction)
{
    const tc_type_info *type = tc_type_of(extreme->type);
    if (extreme->is_null || type->compare(bound, &extreme->as) * direction > 0)
        *extreme = tc_value_at(&(tc_vector){extreme->type, (void *)bound, NULL}, 0);
}

static bool was_cut(const tc_value *bound)
{
    return tc_type_is_variable(bound->type) &&
           tc_string_length(&bound->as.string) >= TC_ZONE_STRING_BYTES;
}

tc_column_extremes tc_stored_table_extremes(const tc_stored_table *table, uint32_t column)
{
    const tc_value none = {.type = table->table.schema.fields[column].type, .is_null = true};
    tc_column_extremes extremes = {true, none, none};
    for (size_t i = 0; i < table->segment_count; i++) {
        const tc_column_summary *summary = &table->segments[i].columns[column];
        extremes.are_known &= !(summary->zone_map.flags & TC_ZONE_PASS_ALL);
        if (tc_zone_map_has_bounds(summary->zone_map)) {
            keep_extreme(&extremes.min, summary->zone_map.min, -1);
            keep_extreme(&extremes.max, summary->zone_map.max, 1);
        }
    }
    extremes.are_known &= !was_cut(&extremes.min) && !was_cut(&extremes.max);
    return extremes;
}
