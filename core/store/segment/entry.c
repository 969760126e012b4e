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

static tc_status decode_summaries(const tc_schema *schema, const Tercet__SegmentEntry *message,
                                  tc_arena *arena, tc_segment_entry *out, tc_error *err)
{
    tc_column_summary *columns = tc_arena_alloc(arena, schema->count, sizeof *columns, err);
    if (!(out->columns = columns))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < schema->count; i++) {
        const ProtobufCBinaryData map = message->columns[i]->zone_map;
        columns[i].null_count = TC_MIN(message->columns[i]->null_count, message->rows);
        const tc_status status = tc_zone_map_decode(schema->fields[i].type, map.data, map.len,
                                                    arena, &columns[i].zone_map, err);
        if (status == TC_ERR_DATA)
            tc_error_wrap(err, "segment %s", tc_segment_name_of(out->id).text);
        TC_TRY(status);
    }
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
        message->n_partitions != definition->level_count ||
        message->n_columns != definition->schema.count)
        return tc_fail(err, TC_ERR_DATA, "a segment's entry does not fit its table");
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
    return decode_summaries(&definition->schema, message, arena, out, err);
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
