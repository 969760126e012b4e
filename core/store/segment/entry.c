#include "store/segment/entry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/message.h"
#include "proto/catalog.pb-c.h"

tc_segment_name tc_segment_name_of(tc_segment_id id)
{
    tc_segment_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "-%" PRIu32 ".seg", id.load, id.number);
    return name;
}

bool tc_segment_name_parse(const char *name, tc_segment_id *out)
{
    char *end;
    out->load = strtoull(name, &end, 16);
    out->number = *end == '-' ? (uint32_t)strtoul(end + 1, NULL, 10) : 0;
    return strcmp(name, tc_segment_name_of(*out).text) == 0;
}

static tc_status fail_to_fit(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "a segment's entry does not fit its table");
}

static uint32_t stored_id(const Tercet__SegmentEntry *message, size_t index)
{
    return message->n_column_ids > 0 ? message->column_ids[index] : (uint32_t)index + 1;
}

static bool has_present_columns(const tc_table_definition *definition,
                                const Tercet__SegmentEntry *message)
{
    bool has = message->n_columns == definition->schema.count;
    for (size_t i = 0; has && i < message->n_columns; i++)
        has = stored_id(message, i) == tc_definition_column(definition, i).id;
    return has;
}

/* Both lists of ids rise, so one pass matches them. */
static tc_status match_columns(const tc_table_definition *definition,
                               const Tercet__SegmentEntry *message, tc_arena *arena,
                               tc_segment_entry *out, tc_error *err)
{
    const size_t count = message->n_columns;
    if (count == 0 || (message->n_column_ids > 0 && message->n_column_ids != count) ||
        stored_id(message, count - 1) >= tc_definition_next_id(definition))
        return fail_to_fit(err);
    out->stored_count = (uint32_t)count;
    if (has_present_columns(definition, message))
        return TC_OK;
    uint32_t *stored_at = tc_arena_alloc(arena, definition->schema.count, sizeof *stored_at, err);
    if (!(out->stored_at = stored_at))
        return TC_ERR_MEMORY;
    for (uint32_t i = 0, at = 0; i < definition->schema.count; i++) {
        const tc_column_info column = tc_definition_column(definition, i);
        while (at < count && stored_id(message, at) < column.id)
            at++;
        const bool is_stored = at < count && stored_id(message, at) == column.id;
        if (!is_stored && !column.was_added)
            return fail_to_fit(err);
        stored_at[i] = is_stored ? at : TC_NO_TABLE_COLUMN;
    }
    return TC_OK;
}

/* The zone map that a stored column of this one value would have. */
static tc_status summarize_missing(const tc_value *value, uint32_t rows, tc_arena *arena,
                                   tc_column_summary *out, tc_error *err)
{
    const tc_vector one = tc_value_vector(value);
    tc_buffer pages = {.memory = arena->memory}, whole = pages;
    tc_zone_maps_encode(&one, 1, TC_BOUNDS_BINARY, &pages, &whole);
    const size_t length = whole.length;
    const char *bytes = tc_buffer_check(&whole, err) == TC_OK
                            ? tc_arena_string(arena, whole.data, length, err)
                            : NULL;
    tc_buffer_release(&pages);
    tc_buffer_release(&whole);
    out->null_count = value->is_null ? rows : 0;
    return bytes ? tc_zone_map_decode(value->type, bytes, length, arena, &out->zone_map, err)
                 : TC_ERR_MEMORY;
}

static tc_status decode_summaries(const tc_table_definition *definition,
                                  const Tercet__SegmentEntry *message, tc_arena *arena,
                                  tc_segment_entry *out, tc_error *err)
{
    const tc_schema *schema = &definition->schema;
    tc_column_summary *columns = tc_arena_alloc(arena, schema->count, sizeof *columns, err);
    if (!(out->columns = columns))
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < schema->count; i++) {
        if (!tc_segment_stores_column(out, i)) {
            TC_TRY(summarize_missing(&definition->columns[i].missing, message->rows, arena,
                                     &columns[i], err));
            continue;
        }
        const Tercet__ColumnSummary *stored =
            message->columns[out->stored_at ? out->stored_at[i] : i];
        columns[i].null_count = TC_MIN(stored->null_count, message->rows);
        const tc_status status =
            tc_zone_map_decode(schema->fields[i].type, stored->zone_map.data, stored->zone_map.len,
                               arena, &columns[i].zone_map, err);
        if (status == TC_ERR_DATA)
            tc_error_wrap(err, "segment %s", tc_segment_name_of(out->id).text);
        TC_TRY(status);
    }
    return TC_OK;
}

/* A load that began before a column became NOT NULL is refused here, when it commits. */
static tc_status check_not_null(const tc_table_definition *definition,
                                const tc_segment_entry *entry, tc_error *err)
{
    for (size_t i = 0; i < definition->not_null_count; i++)
        if (entry->columns[definition->not_null[i]].null_count > 0)
            return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_NOT_NULL_VIOLATION,
                              "column \"%s\" is NOT NULL, but a segment has no value for it",
                              definition->schema.fields[definition->not_null[i]].name);
    return TC_OK;
}

tc_status tc_segment_entry_decode(const tc_table_definition *definition, const void *bytes,
                                  size_t length, tc_arena *arena, tc_segment_entry *out,
                                  tc_error *err)
{
    const Tercet__SegmentEntry *message;
    TC_TRY(
        tc_message_unpack(&tercet__segment_entry__descriptor, bytes, length, arena, &message, err));
    if (message->rows == 0 || message->rows > TC_MAX_SEGMENT_ROWS ||
        message->shard >= definition->shard_count ||
        message->n_partitions != definition->level_count)
        return fail_to_fit(err);
    *out = (tc_segment_entry){
        .id = {message->load, message->number},
        .offset = message->offset,
        .is_packed = message->has_offset,
        .rank = message->rank,
        .sequence = message->sequence,
        .run = message->has_run ? message->run : message->load,
        .written = message->written,
        .place.shard = message->shard,
        .rows = message->rows,
        .bytes = message->bytes,
        .footer_checksum = message->footer_checksum,
        .message = {length, (uint8_t *)tc_arena_string(arena, bytes, length, err)},
    };
    if (!out->message.data)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < message->n_partitions; i++)
        out->place.partitions[i] =
            (tc_partition_id){message->partitions[i]->number, !message->partitions[i]->has_number};
    TC_TRY(match_columns(definition, message, arena, out, err));
    TC_TRY(decode_summaries(definition, message, arena, out, err));
    return check_not_null(definition, out, err);
}

/* They rise from 1, so they are 1 to n, and can be left out, if the last is n. */
static tc_status list_column_ids(const tc_table_definition *definition, tc_arena *arena,
                                 Tercet__SegmentEntry *out, tc_error *err)
{
    const size_t count = definition->schema.count;
    if (tc_definition_column(definition, count - 1).id == count)
        return TC_OK;
    if (!(out->column_ids = tc_arena_alloc(arena, count, sizeof *out->column_ids, err)))
        return TC_ERR_MEMORY;
    for (; out->n_column_ids < count; out->n_column_ids++)
        out->column_ids[out->n_column_ids] = definition->columns[out->n_column_ids].id;
    return TC_OK;
}

tc_status tc_segment_entry_encode(const tc_table_definition *definition,
                                  const tc_segment_entry *entry,
                                  const Tercet__SegmentFooter *footer, tc_arena *arena,
                                  tc_buffer *out, tc_error *err)
{
    Tercet__SegmentEntry message = TERCET__SEGMENT_ENTRY__INIT;
    Tercet__Partition partitions[TC_MAX_PARTITION_LEVELS], *list[TC_MAX_PARTITION_LEVELS];
    Tercet__ColumnSummary *columns = tc_arena_alloc(arena, footer->n_columns, sizeof *columns, err);
    message.columns = tc_arena_alloc(arena, footer->n_columns, sizeof *message.columns, err);
    if (!columns || !message.columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < footer->n_columns; i++) {
        tercet__column_summary__init(message.columns[i] = &columns[i]);
        columns[i].null_count = footer->columns[i]->null_count;
        columns[i].zone_map = footer->columns[i]->zone_map;
    }
    for (size_t i = 0; i < definition->level_count; i++) {
        tercet__partition__init(list[i] = &partitions[i]);
        partitions[i].has_number = !entry->place.partitions[i].is_null;
        partitions[i].number = entry->place.partitions[i].number;
    }
    TC_TRY(list_column_ids(definition, arena, &message, err));
    message.load = entry->id.load;
    message.number = entry->id.number;
    message.has_offset = entry->is_packed;
    message.offset = entry->offset;
    message.has_rank = entry->rank != 0;
    message.rank = entry->rank;
    message.has_sequence = entry->sequence != 0;
    message.sequence = entry->sequence;
    message.has_run = entry->run != 0 && entry->run != entry->id.load;
    message.run = entry->run;
    message.has_written = entry->written != 0;
    message.written = entry->written;
    message.rows = footer->rows;
    message.bytes = entry->bytes;
    message.footer_checksum = entry->footer_checksum;
    message.shard = entry->place.shard;
    message.partitions = list;
    message.n_partitions = definition->level_count;
    message.n_columns = footer->n_columns;
    tc_message_pack(&message.base, out);
    return tc_buffer_check(out, err);
}
