/* A write transaction first writes its segment files, under names that no one else uses, and syncs
 * each. Meanwhile it lists its operations in memory. To commit, it syncs the segments' folder,
 * takes the WAL lock, and turns the operations into one record, which it applies to a copy of the
 * latest version and appends (store/wal/wal_state.c). That is the only step in which writers wait
 * for each other, and where conflicts between them are found.
 *
 * Before its first file, it pins its load and leaves a marker in the folder of loads. It removes
 * the marker when it ends. After a crash the marker stays but the pin ends, so garbage collection
 * knows to delete the files that no table lists.
 *
 * Invariant: the log never names a segment that is not whole on the disk. */
#include "store/write_transaction.h"

#include <stdio.h>

#include "base/os/clock.h"
#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/segment/format.h"
#include "store/snapshot_state.h"

/* An entry of the record. A run of SEGMENTS operations on one table becomes one entry, which works
 * because protobuf reads messages that follow one another as one. */
typedef struct {
    tc_wal_entry_kind kind;
    uint64_t table;
    unsigned effects;
    uint64_t altered;             /* the checksum of the definition that it replaces; else 0 */
    uint64_t rows;                /* that it loads */
    size_t name, content, length; /* in the transaction's bytes */
} operation;

struct tc_write_txn {
    tc_database *database;
    tc_context *context;
    tc_bounds_encoding encoding;
    operation *operations;
    size_t count, capacity;
    tc_buffer bytes;
    bool keeps_rows;
    tc_conflict conflict;
    tc_snapshot *latest; /* the hook's */

    uint64_t load;
    tc_segment_files *files;
    tc_file pin;                      /* on the load, from its first file on */
    uint32_t file_count, named_count; /* the second: whose names are synced */
    bool is_appended, was_rewound;
};

tc_status tc_write_txn_begin(tc_database *database, tc_context *context,
                             tc_bounds_encoding encoding, tc_write_txn **out, tc_error *err)
{
    uint64_t load;
    *out = NULL;
    TC_TRY(tc_draw_id(&load, err));
    if (!(*out = tc_alloc(context->memory, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    **out = (tc_write_txn){database,     context,
                           encoding,     .bytes.memory = context->memory,
                           .load = load, .pin = TC_FILE_CLOSED};
    return TC_OK;
}

static tc_segment_name file_name(const tc_write_txn *txn, uint32_t number)
{
    return tc_segment_name_of((tc_segment_id){txn->load, number});
}

/* After a rewind some of its files may be unused, so the marker stays for garbage collection. */
static tc_status end_load(const tc_write_txn *txn, tc_error *err)
{
    const tc_database *database = txn->database;
    for (uint32_t i = 0; !txn->is_appended && i < txn->file_count; i++)
        TC_TRY(tc_folder_delete(database->segments, file_name(txn, i).text, err));
    return txn->is_appended && txn->was_rewound
               ? TC_OK
               : tc_folder_delete(database->loads, file_name(txn, 0).text, err);
}

void tc_write_txn_destroy(tc_write_txn *txn)
{
    tc_error ignored;
    if (!txn)
        return;
    tc_snapshot_release(txn->latest);
    tc_segment_files_destroy(txn->files);
    if (txn->pin.fd >= 0)
        (void)end_load(txn, &ignored);
    tc_file_close(&txn->pin);
    tc_buffer_release(&txn->bytes);
    tc_free(txn->operations);
    tc_free(txn);
}

/* Its content is what is appended to txn->bytes until end_operation. */
static operation begin_operation(tc_write_txn *txn, tc_wal_entry_kind kind, uint64_t table,
                                 const char *name)
{
    operation begun = {kind, table, .name = txn->bytes.length};
    tc_buffer_append(&txn->bytes, name, strlen(name) + 1);
    begun.content = txn->bytes.length;
    return begun;
}

static tc_status end_operation(tc_write_txn *txn, operation begun, tc_error *err)
{
    TC_TRY(tc_buffer_check(&txn->bytes, err));
    TC_TRY(tc_grow(txn->context->memory, &txn->operations, &txn->capacity, txn->count + 1,
                   sizeof begun, err));
    begun.length = txn->bytes.length - begun.content;
    txn->operations[txn->count++] = begun;
    return TC_OK;
}

static tc_status add_message(tc_write_txn *txn, operation begun, const ProtobufCMessage *message,
                             tc_error *err)
{
    tc_message_pack(message, &txn->bytes);
    return end_operation(txn, begun, err);
}

static tc_status put_table(tc_write_txn *txn, uint64_t id, const tc_table_definition *definition,
                           uint64_t altered, tc_error *err)
{
    tc_buffer encoded = {.memory = txn->context->memory};
    tc_status status = tc_definition_encode(definition, &encoded, err);
    if (status == TC_OK) {
        Tercet__TableEntry entry = TERCET__TABLE_ENTRY__INIT;
        entry.id = id;
        entry.definition = (ProtobufCBinaryData){encoded.length, (uint8_t *)encoded.data};
        operation put = begin_operation(txn, TC_WAL_PUT_TABLE, id, "");
        put.altered = altered;
        status = add_message(txn, put, &entry.base, err);
    }
    tc_buffer_release(&encoded);
    return status;
}

tc_status tc_write_txn_create_table(tc_write_txn *txn, const tc_table_definition *definition,
                                    uint64_t *id, tc_error *err)
{
    TC_TRY(tc_draw_id(id, err));
    return put_table(txn, *id, definition, 0, err);
}

/* Never 0. */
static uint64_t checksum_of(const tc_table_version *table)
{
    return tc_checksum(table->shared->message.data, table->shared->message.len) | 1;
}

tc_status tc_write_txn_alter_table(tc_write_txn *txn, const tc_table_version *table,
                                   const tc_table_definition *definition, tc_error *err)
{
    return put_table(txn, table->id, definition, checksum_of(table), err);
}

tc_status tc_write_txn_drop_table(tc_write_txn *txn, uint64_t id, tc_error *err)
{
    operation drop = begin_operation(txn, TC_WAL_DROP_TABLE, id, "");
    drop.effects = TC_TXN_REMOVES;
    tc_buffer_append(&txn->bytes, &id, sizeof id);
    return end_operation(txn, drop, err);
}

static tc_status add_declaration(tc_write_txn *txn, tc_wal_entry_kind kind,
                                 const tc_declaration *declaration, tc_error *err)
{
    Tercet__Declaration message = TERCET__DECLARATION__INIT;
    message.kind = declaration->kind;
    message.sql = (char *)declaration->sql;
    return add_message(txn, begin_operation(txn, kind, 0, declaration->name), &message.base, err);
}

tc_status tc_write_txn_declare(tc_write_txn *txn, const tc_declaration *declaration, tc_error *err)
{
    return add_declaration(txn, TC_WAL_DECLARE, declaration, err);
}

tc_status tc_write_txn_undeclare(tc_write_txn *txn, const tc_declaration *declaration,
                                 tc_error *err)
{
    return add_declaration(txn, TC_WAL_UNDECLARE, declaration, err);
}

tc_status tc_write_txn_define(tc_write_txn *txn, tc_wal_entry_kind kind, const char *name,
                              const void *message, size_t length, tc_error *err)
{
    const operation define = begin_operation(txn, kind, 0, name);
    if (length > 0)
        tc_buffer_append(&txn->bytes, message, length);
    return end_operation(txn, define, err);
}

tc_status tc_write_txn_append(tc_write_txn *txn, uint64_t id, const tc_batch *rows, tc_error *err)
{
    if (rows->rows == 0)
        return TC_OK;
    const operation append = begin_operation(txn, TC_WAL_APPEND, id, "");
    TC_TRY(tc_wal_put_batches(&txn->bytes, rows, err));
    return end_operation(txn, append, err);
}

static tc_status add_delta(tc_write_txn *txn, const Tercet__SegmentDelta *delta, uint32_t rows,
                           tc_error *err)
{
    operation change = begin_operation(txn, TC_WAL_SEGMENTS, delta->table, "");
    change.effects = delta->n_added ? TC_TXN_LOADS : delta->n_removed ? TC_TXN_REMOVES : 0;
    change.rows = rows;
    return add_message(txn, change, &delta->base, err);
}

tc_status tc_write_txn_drop_segment(tc_write_txn *txn, uint64_t id, const tc_segment_entry *segment,
                                    tc_error *err)
{
    Tercet__SegmentDelta delta = TERCET__SEGMENT_DELTA__INIT;
    Tercet__Partition partition = tc_partition_id_to_message(segment->place.partitions[0]);
    Tercet__Extent extent = tc_extent_of(segment), *list = &extent;
    extent.partition = &partition;
    delta.table = id;
    delta.removed = &list;
    delta.n_removed = 1;
    return add_delta(txn, &delta, 0, err);
}

tc_status tc_write_txn_mark_flushed(tc_write_txn *txn, uint64_t id, int64_t through, uint64_t rows,
                                    tc_error *err)
{
    Tercet__SegmentDelta delta = TERCET__SEGMENT_DELTA__INIT;
    delta.table = id;
    delta.has_flushed_through = delta.has_flushed_rows = true;
    delta.flushed_through = through;
    delta.flushed_rows = rows;
    return add_delta(txn, &delta, 0, err);
}

tc_status tc_write_txn_drop_range(tc_write_txn *txn, uint64_t id, const int64_t *first_kept,
                                  bool is_retention, tc_error *err)
{
    Tercet__RangeDrop message = TERCET__RANGE_DROP__INIT;
    message.table = id;
    message.has_first_kept = first_kept != NULL;
    message.first_kept = first_kept ? *first_kept : 0;
    message.has_is_retention = message.is_retention = is_retention;
    operation drop = begin_operation(txn, TC_WAL_DROP_RANGE, id, "");
    drop.effects = TC_TXN_REMOVES;
    return add_message(txn, drop, &message.base, err);
}

void tc_write_txn_keeps_rows(tc_write_txn *txn)
{
    txn->keeps_rows = true;
}

static tc_status announce_load(tc_write_txn *txn, tc_error *err)
{
    tc_database *database = txn->database;
    const int64_t pin = TC_FIRST_LOAD_PIN + (int64_t)txn->load;
    char path[PATH_MAX];
    tc_file marker;
    TC_TRY(tc_database_need_folder(database, err));
    TC_TRY(tc_database_make_folder(database, database->segments, err));
    TC_TRY(tc_database_make_folder(database, database->loads, err));
    TC_TRY(tc_pin_take(database->pins_path, pin, pin + 1, &txn->pin, err));
    snprintf(path, sizeof path, "%s/%s", database->loads, file_name(txn, 0).text);
    const tc_status status = tc_database_create_file(database, path, &marker, err);
    tc_file_close(status == TC_OK ? &marker : &txn->pin);
    return status;
}

static tc_status create_file(void *self, uint32_t *number, char *path, tc_file *out, tc_error *err)
{
    tc_write_txn *txn = self;
    if (txn->pin.fd < 0)
        TC_TRY(announce_load(txn, err));
    *number = txn->file_count;
    snprintf(path, PATH_MAX, "%s/%s", txn->database->segments, file_name(txn, *number).text);
    TC_TRY(tc_database_create_file(txn->database, path, out, err));
    txn->file_count++;
    return TC_OK;
}

static tc_status take_segment(void *txn, uint64_t table, const char *entry, size_t length,
                              uint32_t rows, tc_error *err)
{
    Tercet__SegmentDelta delta = TERCET__SEGMENT_DELTA__INIT;
    delta.table = table;
    delta.added = &(ProtobufCBinaryData){length, (uint8_t *)entry};
    delta.n_added = 1;
    return add_delta(txn, &delta, rows, err);
}

tc_status tc_write_txn_load(tc_write_txn *txn, uint64_t id, const tc_table_definition *definition,
                            tc_source *rows, const tc_load_options *options, tc_error *err)
{
    if (!txn->files) {
        const tc_segment_files_owner owner = {txn->load, !txn->database->is_temporary, create_file,
                                              take_segment, txn};
        TC_TRY(tc_segment_files_create(txn->context, owner, &txn->files, err));
    }
    return tc_segment_files_load(txn->files, id, definition, txn->encoding, rows,
                                 options ? *options : (tc_load_options){0}, err);
}

size_t tc_write_txn_mark(const tc_write_txn *txn)
{
    return txn->count;
}

void tc_write_txn_rewind(tc_write_txn *txn, size_t mark)
{
    const operation *last = mark > 0 ? &txn->operations[mark - 1] : NULL;
    txn->count = mark;
    txn->bytes.length = last ? last->content + last->length : 0;
    txn->bytes.failed = false;
    txn->was_rewound = true;
}

uint64_t tc_write_txn_id(const tc_write_txn *txn)
{
    return txn->load;
}

uint64_t tc_write_txn_rows(const tc_write_txn *txn)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < txn->count; i++)
        rows += txn->operations[i].rows;
    return rows;
}

static unsigned effects_of(const tc_write_txn *txn, const operation *given)
{
    return txn->keeps_rows && given->kind == TC_WAL_SEGMENTS ? 0 : given->effects;
}

unsigned tc_write_txn_effects(const tc_write_txn *txn, uint64_t id)
{
    unsigned effects = 0;
    for (size_t i = 0; i < txn->count; i++)
        if (txn->operations[i].table == id)
            effects |= effects_of(txn, &txn->operations[i]);
    return effects;
}

static tc_status list_loaded(const tc_write_txn *txn, tc_stored_table *table, tc_arena *scratch,
                             tc_error *err)
{
    for (size_t i = 0; i < txn->count; i++) {
        const operation *at = &txn->operations[i];
        const Tercet__SegmentDelta *delta;
        if (at->table != table->id || at->effects != TC_TXN_LOADS)
            continue;
        TC_TRY(tc_message_unpack(&tercet__segment_delta__descriptor, txn->bytes.data + at->content,
                                 at->length, scratch, (void *)&delta, err));
        TC_TRY(tc_stored_table_add(table, delta->added->data, delta->added->len, err));
        tc_arena_clear(scratch);
    }
    return TC_OK;
}

tc_status tc_write_txn_open_loaded(const tc_write_txn *txn, const tc_table_version *table,
                                   tc_stored_table **out, tc_error *err)
{
    tc_arena scratch = {.memory = txn->context->memory};
    TC_TRY(tc_database_empty_table(txn->database, scratch.memory, table, out, err));
    const tc_status status = list_loaded(txn, *out, &scratch, err);
    tc_arena_release(&scratch);
    if (status != TC_OK) {
        tc_stored_table_destroy(*out);
        *out = NULL;
    }
    return status;
}

static bool continues(const operation *first, const operation *next)
{
    return first->kind == TC_WAL_SEGMENTS && next->kind == TC_WAL_SEGMENTS &&
           first->table == next->table;
}

/* Appends the content of the entry that begins with an operation. Returns the next entry's first.
 * An entry's removals come before its additions, so a removal after an addition starts another. */
static size_t put_content(const tc_write_txn *txn, size_t first, tc_buffer *record)
{
    const operation *own = &txn->operations[first];
    Tercet__SegmentDelta flags = TERCET__SEGMENT_DELTA__INIT;
    if (own->kind == TC_WAL_APPEND) {
        const tc_append_header header = {own->table, .time = tc_clock_wall()};
        tc_buffer_append(record, &header, sizeof header);
    }
    size_t next = first;
    bool has_loaded = false, has_flushed = false;
    for (const operation *at = own; next == first || (next < txn->count && continues(own, at));
         at++, next++) {
        if ((has_loaded && at->effects == TC_TXN_REMOVES) || (has_flushed && at->effects == 0))
            break;
        has_loaded |= at->effects == TC_TXN_LOADS;
        has_flushed |= at->effects == 0;
        flags.changes_rows |= effects_of(txn, at) != 0;
        tc_buffer_append(record, txn->bytes.data + at->content, at->length);
    }
    flags.table = own->table;
    flags.has_changes_rows = true;
    if (own->kind == TC_WAL_SEGMENTS && flags.changes_rows)
        tc_message_pack(&flags.base, record);
    return next;
}

static tc_status apply_operations(const tc_write_txn *txn, tc_applier *applier, tc_buffer *record,
                                  tc_error *err)
{
    tc_wal_record_start(record);
    for (size_t next = 0; next < txn->count;) {
        const operation *at = &txn->operations[next];
        const char *name = txn->bytes.data + at->name;
        const tc_table_version *old =
            at->altered ? tc_version_table(applier->version, at->table) : NULL;
        if (at->altered && (!old || checksum_of(old) != at->altered))
            return tc_applier_refuse(applier, TC_CONFLICT_REDEFINED,
                                     old ? old->shared->definition.name : "", err);
        const size_t begun = tc_wal_entry_begin(record, at->kind, name);
        next = put_content(txn, next, record);
        tc_wal_entry_end(record, begun);
        TC_TRY(tc_buffer_check(record, err));
        const tc_wal_entry entry = {at->kind, name, record->data + begun, record->length - begun};
        TC_TRY(tc_apply_entry(applier, entry, err));
    }
    return TC_OK;
}

/* Fills the record, and makes applier->version, which the caller owns. */
static tc_status build(tc_write_txn *txn, const tc_version *base, tc_applier *applier,
                       tc_buffer *record, tc_error *err)
{
    *applier = (tc_applier){.is_commit = true};
    TC_TRY(tc_version_copy(base, &applier->version, err));
    applier->version->generation++;
    const tc_status status = apply_operations(txn, applier, record, err);
    txn->conflict = applier->conflict;
    if (status != TC_OK) {
        tc_version_release(applier->version);
        applier->version = NULL;
    }
    return status;
}

tc_status tc_write_txn_overlay(tc_write_txn *txn, const tc_snapshot *snapshot, tc_snapshot **out,
                               tc_error *err)
{
    tc_buffer record = {.memory = txn->context->memory};
    tc_applier applier;
    *out = NULL;
    tc_status status = build(txn, tc_snapshot_version(snapshot), &applier, &record, err);
    if (status == TC_OK)
        status = tc_snapshot_of(txn->database, txn->context, applier.version, out, err);
    tc_version_release(applier.version);
    tc_buffer_release(&record);
    return status;
}

static tc_status sync_files(tc_write_txn *txn, tc_error *err)
{
    if (txn->files)
        TC_TRY(tc_segment_files_finish(txn->files, err));
    if (txn->named_count < txn->file_count)
        TC_TRY(tc_database_sync_folder(txn->database, txn->database->segments, err));
    txn->named_count = txn->file_count;
    return TC_OK;
}

static tc_status append_record(tc_write_txn *txn, tc_file *pin, tc_error *err)
{
    tc_database *database = txn->database;
    tc_buffer record = {.memory = txn->context->memory};
    tc_applier applier;
    if (txn->count == 0)
        return TC_OK;
    TC_TRY(sync_files(txn, err));
    TC_TRY(tc_context_check(txn->context, err));
    tc_status status = build(txn, database->state.latest, &applier, &record, err);
    if (status == TC_OK)
        status =
            tc_wal_state_append(database, &record, !applier.adds_data, applier.version, pin, err);
    txn->is_appended = status == TC_OK;
    tc_buffer_release(&record);
    return status;
}

static tc_status run_hook_and_append(tc_write_txn *txn, const tc_commit_hook *hook, tc_file *pin,
                                     tc_error *err)
{
    tc_snapshot_release(txn->latest);
    TC_TRY(tc_snapshot_of(txn->database, txn->context, txn->database->state.latest, &txn->latest,
                          err));
    tc_status status = hook->run(hook->self, txn->latest, txn, err);
    if (status == TC_OK)
        status = append_record(txn, pin, err);
    if (hook->finish)
        hook->finish(hook->self, txn->is_appended);
    return status;
}

tc_status tc_write_txn_commit(tc_write_txn *txn, const tc_commit_hook *hook, tc_error *err)
{
    tc_file pin = TC_FILE_CLOSED;
    txn->conflict = TC_CONFLICT_NONE;
    if (txn->count == 0 && !hook)
        return TC_OK;
    TC_TRY(sync_files(txn, err));
    TC_TRY(tc_wal_state_lock(txn->database, txn->context, err));
    const tc_status status =
        hook ? run_hook_and_append(txn, hook, &pin, err) : append_record(txn, &pin, err);
    return tc_wal_state_finish(txn->database, &pin, status, err);
}

tc_conflict tc_write_txn_conflict(const tc_write_txn *txn)
{
    return txn->conflict;
}
