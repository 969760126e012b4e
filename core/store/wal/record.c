#include "store/wal/record.h"

#include "data/batch/batch_codec.h"

size_t tc_wal_entry_begin(tc_buffer *record, tc_wal_entry_kind kind, const char *name)
{
    tc_buffer_append(record, &(uint8_t){(uint8_t)kind}, 1);
    tc_buffer_append(record, name, strlen(name) + 1);
    tc_buffer_append(record, &(uint64_t){0}, sizeof(uint64_t));
    return record->length;
}

void tc_wal_entry_end(tc_buffer *record, size_t begun)
{
    const uint64_t length = record->length - begun;
    if (!record->failed)
        memcpy(record->data + begun - sizeof length, &length, sizeof length);
}

void tc_wal_entry_add(tc_buffer *record, tc_wal_entry entry)
{
    const size_t begun = tc_wal_entry_begin(record, entry.kind, entry.name);
    if (entry.length > 0)
        tc_buffer_append(record, entry.bytes, entry.length);
    tc_wal_entry_end(record, begun);
}

void tc_wal_entry_add_message(tc_buffer *record, tc_wal_entry_kind kind, const char *name,
                              const ProtobufCMessage *message)
{
    const size_t begun = tc_wal_entry_begin(record, kind, name);
    tc_message_pack(message, record);
    tc_wal_entry_end(record, begun);
}

tc_status tc_wal_put_batches(tc_buffer *out, const tc_batch *rows, tc_error *err)
{
    tc_batch part = {.columns = tc_alloc(out->memory, rows->width, sizeof(tc_vector), err)};
    if (!part.columns)
        return TC_ERR_MEMORY;
    for (size_t first = 0; first < rows->rows; first += TC_BATCH_ROWS) {
        tc_batch_slice(rows, first, TC_MIN(rows->rows - first, TC_BATCH_ROWS), &part);
        tc_batch_encode(&part, out);
    }
    tc_free(part.columns);
    return tc_buffer_check(out, err);
}

tc_status tc_wal_visit_entries(const char *bytes, size_t length,
                               tc_status (*take)(void *, tc_wal_entry, tc_error *), void *self,
                               tc_error *err)
{
    for (size_t at = 0; at < length;) {
        tc_wal_entry next = {(uint8_t)bytes[at], .name = bytes + at + 1};
        const char *stop = memchr(next.name, 0, length - at - 1);
        if (!stop || (size_t)(bytes + length - stop) <= sizeof next.length)
            return tc_fail_malformed_record(err);
        memcpy(&next.length, stop + 1, sizeof next.length);
        next.bytes = stop + 1 + sizeof next.length;
        at = (size_t)(next.bytes - bytes);
        if (next.length > length - at)
            return tc_fail_malformed_record(err);
        TC_TRY(take(self, next, err));
        at += next.length;
    }
    return TC_OK;
}

tc_status tc_wal_entry_take(tc_wal_entry *entry, void *out, size_t size, tc_error *err)
{
    if (entry->length < size)
        return tc_fail_malformed_record(err);
    memcpy(out, entry->bytes, size);
    entry->bytes += size;
    entry->length -= size;
    return TC_OK;
}

tc_status tc_wal_visit_batches(tc_wal_entry entry, const tc_schema *schema, tc_memory *memory,
                               tc_rows_visitor visit, void *self, tc_error *err)
{
    tc_builder part;
    tc_status status = tc_builder_init(&part, memory, schema, err);
    for (size_t at = 0, used = 0; status == TC_OK && at < entry.length; at += used) {
        status = tc_batch_decode(entry.bytes + at, entry.length - at, &part, &used, err);
        if (status == TC_OK && part.batch.rows > 0)
            status = visit(self, &part.batch, err);
    }
    tc_builder_release(&part);
    return status;
}
