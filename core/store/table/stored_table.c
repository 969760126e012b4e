#include "store/table/stored_table.h"

#include "base/message.h"
#include "proto/catalog.pb-c.h"
#include "store/codec/page.h"
#include "store/scan/pruning.h"
#include "store/scan/scan.h"
#include "store/table/memtable.h"

static tc_status scan(const tc_table *table, tc_context *context, const tc_scan_request *request,
                      tc_source **out, tc_error *err)
{
    return tc_stored_scan((const tc_stored_table *)table, context, request, out, err);
}

static tc_status list_segments(const tc_stored_table *table, tc_arena *arena,
                               Tercet__StoredTable *message, tc_error *err)
{
    tc_segment_list all;
    TC_TRY(tc_stored_table_select(table, NULL, arena, &all, err));
    message->segments = tc_arena_alloc(arena, all.count, sizeof *message->segments, err);
    message->memory_packs = tc_arena_alloc(arena, all.count, sizeof *message->memory_packs, err);
    if (!message->segments || !message->memory_packs)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < all.count; i++) {
        const tc_segment_entry *entry = all.items[i];
        message->segments[message->n_segments++] = entry->message;
        if (entry->data)
            message->memory_packs[message->n_memory_packs++] =
                (ProtobufCBinaryData){entry->bytes, (uint8_t *)entry->data};
    }
    return TC_OK;
}

static tc_status encode(const tc_table *base, tc_buffer *out, tc_error *err)
{
    const tc_stored_table *table = (const tc_stored_table *)base;
    tc_buffer definition = {.memory = out->memory};
    tc_arena arena = {.memory = out->memory};
    Tercet__StoredTable message = TERCET__STORED_TABLE__INIT;
    tc_status status = list_segments(table, &arena, &message, err);
    if (status == TC_OK)
        status = tc_definition_encode(&table->definition, &definition, err);
    if (status == TC_OK) {
        message.definition = (ProtobufCBinaryData){definition.length, (uint8_t *)definition.data};
        message.folder = (char *)table->folder;
        message.prunes = table->prunes;
        message.uses_statistics = table->uses_statistics;
        tc_message_pack(&message.base, out);
    }
    tc_arena_release(&arena);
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

void tc_stored_table_attach(tc_stored_table *table, tc_partition_directory partitions,
                            tc_memtable *memtable)
{
    table->partitions = partitions;
    table->memtable = memtable;
    table->table.bytes = tc_stored_table_rows(table) * tc_schema_row_bytes(&table->table.schema);
}

static tc_status add_entry(tc_stored_table *table, const void *bytes, size_t length,
                           tc_segment_entry **out, tc_error *err)
{
    tc_segment_list *list = &table->listed;
    TC_TRY(tc_grow(table->arena.memory, &list->items, &table->listed_capacity, list->count + 1,
                   sizeof(tc_segment_entry *), err));
    if (!(*out = tc_arena_alloc(&table->arena, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_segment_entry_decode(&table->definition, bytes, length, &table->arena, *out, err));
    table->table.bytes += (*out)->rows * tc_schema_row_bytes(&table->table.schema);
    ((const tc_segment_entry **)list->items)[list->count++] = *out;
    return TC_OK;
}

tc_status tc_stored_table_add(tc_stored_table *table, const void *entry, size_t length,
                              tc_error *err)
{
    return add_entry(table, entry, length, &(tc_segment_entry *){NULL}, err);
}

/* Each segment that has no file takes the next of the message's segments in memory. */
static tc_status add_sent(tc_stored_table *table, const Tercet__StoredTable *message, tc_error *err)
{
    for (size_t i = 0, taken = 0; i < message->n_segments; i++) {
        tc_segment_entry *entry;
        TC_TRY(add_entry(table, message->segments[i].data, message->segments[i].len, &entry, err));
        if (entry->id.load != 0)
            continue;
        if (taken == message->n_memory_packs || message->memory_packs[taken].len != entry->bytes)
            return tc_fail(err, TC_ERR_DATA, "the plan lacks a segment of the memtable");
        const char *bytes = (const char *)message->memory_packs[taken++].data;
        if (!(entry->data = tc_arena_string(&table->arena, bytes, entry->bytes, err)))
            return TC_ERR_MEMORY;
    }
    return TC_OK;
}

void tc_stored_table_destroy(tc_stored_table *table)
{
    if (!table)
        return;
    tc_free((void *)table->listed.items);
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
    if (status == TC_OK)
        status = add_sent(table, message, err);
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

typedef tc_status (*list_taker)(void *self, tc_segment_list segments, tc_error *err);

typedef struct {
    const tc_stored_table *table;
    const tc_condition *condition; /* may be NULL */
    list_taker take;
    void *self;
    bool backwards;
} walk;

/* Halves the range until the condition rules it out, or one partition is left. */
static tc_status walk_partitions(const walk *job, size_t first, size_t end, tc_error *err)
{
    const tc_partition_directory *directory = &job->table->partitions;
    if (first == end)
        return TC_OK;
    if (job->condition) {
        const tc_partition_id low = directory->describe(directory->self, first).id;
        const tc_partition_id high = directory->describe(directory->self, end - 1).id;
        if (!high.is_null && !tc_partitions_may_match(&job->table->definition, low.number,
                                                      high.number, job->condition))
            return TC_OK;
    }
    if (end - first > 1) {
        const size_t borders[] = {first, first + (end - first) / 2, end};
        const size_t half = job->backwards;
        TC_TRY(walk_partitions(job, borders[half], borders[half + 1], err));
        return walk_partitions(job, borders[1 - half], borders[2 - half], err);
    }
    tc_segment_list segments;
    TC_TRY(directory->segments(directory->self, first, &segments, err));
    return job->take(job->self, segments, err);
}

static tc_status walk_table(const walk *job, tc_error *err)
{
    const tc_stored_table *table = job->table;
    TC_TRY(walk_partitions(job, 0, table->partitions.count, err));
    TC_TRY(job->take(job->self, table->listed, err));
    return tc_memtable_segments(table->memtable, &table->definition, job->condition, job->take,
                                job->self, err);
}

tc_status tc_stored_table_walk(const tc_stored_table *table, const tc_condition *condition,
                               bool backwards, list_taker take, void *self, tc_error *err)
{
    return walk_table(&(walk){table, condition, take, self, backwards}, err);
}

typedef struct {
    const tc_condition *condition; /* may be NULL */
    tc_shard_set shards;
    tc_buffer found; /* pointers to entries */
} selection;

static tc_status select_from(void *self, tc_segment_list segments, tc_error *err)
{
    selection *job = self;
    for (size_t i = 0; i < segments.count; i++) {
        const tc_segment_entry *entry = segments.items[i];
        if (!job->condition || (tc_shard_set_has(&job->shards, entry->place.shard) &&
                                tc_segment_verdict(entry, job->condition) & TC_MAY_BE_TRUE))
            tc_buffer_append(&job->found, &entry, sizeof(tc_segment_entry *));
    }
    return tc_buffer_check(&job->found, err);
}

tc_status tc_stored_table_select(const tc_stored_table *table, const tc_condition *condition,
                                 tc_arena *arena, tc_segment_list *out, tc_error *err)
{
    selection job = {condition, .found.memory = arena->memory};
    if (condition)
        job.shards = tc_shards_to_read(&table->definition, condition);
    const tc_status status = tc_stored_table_walk(table, condition, false, select_from, &job, err);
    void *items = status == TC_OK ? tc_arena_take(arena, job.found.length, 16, err) : NULL;
    if (items && job.found.length > 0)
        memcpy(items, job.found.data, job.found.length);
    *out = (tc_segment_list){items, items ? job.found.length / sizeof(tc_segment_entry *) : 0};
    tc_buffer_release(&job.found);
    return status != TC_OK || items ? status : TC_ERR_MEMORY;
}

tc_stored_table tc_stored_table_narrow(const tc_stored_table *table, tc_segment_list segments)
{
    tc_stored_table narrowed = *table;
    narrowed.partitions = (tc_partition_directory){0};
    narrowed.listed = segments;
    narrowed.memtable = NULL;
    return narrowed;
}

uint64_t tc_stored_table_rows(const tc_stored_table *table)
{
    uint64_t rows = table->partitions.rows + tc_memtable_size_of(table->memtable).rows;
    for (size_t i = 0; i < table->listed.count; i++)
        rows += table->listed.items[i]->rows;
    return rows;
}

uint64_t tc_stored_table_pages(const tc_stored_table *table)
{
    uint64_t pages = table->partitions.pages + tc_memtable_pages(table->memtable);
    for (size_t i = 0; i < table->listed.count; i++)
        pages += tc_pages_for(table->listed.items[i]->rows);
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

typedef struct {
    uint32_t column;
    tc_column_extremes found;
} extremes_search;

static tc_status keep_extremes(void *self, tc_segment_list segments, tc_error *err)
{
    (void)err;
    extremes_search *job = self;
    for (size_t i = 0; i < segments.count; i++) {
        const tc_zone_map map = segments.items[i]->columns[job->column].zone_map;
        job->found.are_known &= !(map.flags & TC_ZONE_PASS_ALL);
        if (tc_zone_map_has_bounds(map)) {
            keep_extreme(&job->found.min, map.min, -1);
            keep_extreme(&job->found.max, map.max, 1);
        }
    }
    return TC_OK;
}

tc_column_extremes tc_stored_table_extremes(const tc_stored_table *table, uint32_t column)
{
    const tc_value none = {.type = table->table.schema.fields[column].type, .is_null = true};
    extremes_search job = {column, {true, none, none}};
    tc_error ignored;
    const tc_status status =
        tc_stored_table_walk(table, NULL, false, keep_extremes, &job, &ignored);
    job.found.are_known &= status == TC_OK && !was_cut(&job.found.min) && !was_cut(&job.found.max);
    return job.found;
}
