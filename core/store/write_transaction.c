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
#include <strings.h>

#include "base/os/clock.h"
#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/segment/format.h"
#include "store/snapshot_state.h"

/* The kind of an operation that only checks `altered`: of the users of its name if it has one, else
 * of its table. */
#define EXPECTATION ((tc_wal_entry_kind)0)

/* An entry of the record. A run of SEGMENTS operations on one table becomes one entry, which works
 * because protobuf reads messages that follow one another as one. */
typedef struct {
    tc_wal_entry_kind kind;
    uint64_t table;
    unsigned effects;
    bool is_rewrite;              /* it loads rows that the table has already */
    bool defines_keys;            /* its table definition has unique keys */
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
    tc_write_txn *whole; /* itself, unless it is a part; the members below are the whole's */
    bool owns_files;     /* a part lists files, and no other has included it */

    tc_write_txn *loader; /* who gets the segments that are being written */
    bool is_rewriting;
    uint64_t load;
    tc_segment_files *files;
    tc_file pin;                      /* on the load, from its first file on */
    uint32_t file_count, named_count; /* files made, and those whose names are synced */
    bool is_appended, has_unused_files;
};

tc_status tc_write_txn_begin(tc_database *database, tc_context *context,
                             tc_bounds_encoding encoding, tc_write_txn **out, tc_error *err)
{
    uint64_t load;
    *out = NULL;
    TC_TRY(tc_draw_id(&load, err));
    if (!(*out = tc_alloc(context->memory, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    **out = (tc_write_txn){database,
                           context,
                           encoding,
                           .bytes.memory = context->memory,
                           .whole = *out,
                           .load = load,
                           .pin = TC_FILE_CLOSED};
    return TC_OK;
}

tc_status tc_write_txn_begin_part(tc_write_txn *whole, tc_bounds_encoding encoding,
                                  tc_write_txn **out, tc_error *err)
{
    tc_memory *memory = whole->context->memory;
    if (!(*out = tc_alloc(memory, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    **out = (tc_write_txn){whole->database,        whole->context, encoding,
                           .bytes.memory = memory, .whole = whole, .pin = TC_FILE_CLOSED};
    return TC_OK;
}

static tc_segment_name file_name(const tc_write_txn *txn, uint32_t number)
{
    return tc_segment_name_of((tc_segment_id){txn->load, number});
}

/* If a part was dropped, the commit does not list its files. The marker then stays, so that garbage
 * collection deletes them. */
static tc_status end_load(const tc_write_txn *txn, tc_error *err)
{
    const tc_database *database = txn->database;
    for (uint32_t i = 0; !txn->is_appended && i < txn->file_count; i++)
        TC_TRY(tc_folder_delete(database->segments, file_name(txn, i).text, err));
    return txn->is_appended && txn->has_unused_files
               ? TC_OK
               : tc_folder_delete(database->loads, file_name(txn, 0).text, err);
}

void tc_write_txn_destroy(tc_write_txn *txn)
{
    tc_error ignored;
    if (!txn)
        return;
    txn->whole->has_unused_files |= txn->owns_files;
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

tc_status tc_write_txn_include(tc_write_txn *txn, tc_write_txn *part, tc_error *err)
{
    for (size_t i = 0; i < part->count; i++) {
        operation copy = part->operations[i];
        const operation begun =
            begin_operation(txn, copy.kind, copy.table, part->bytes.data + copy.name);
        tc_buffer_append(&txn->bytes, part->bytes.data + copy.content, copy.length);
        copy.name = begun.name;
        copy.content = begun.content;
        TC_TRY(end_operation(txn, copy, err));
    }
    txn->owns_files |= part->owns_files && txn != txn->whole;
    part->owns_files = false;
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
        put.defines_keys = definition->key_count > 0;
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

/* The store cannot read definitions, so any that holds the name or the table's id counts as a user.
 * Only a plain name is sure to be spelled there as it is here. */
static bool may_use(ProtobufCBinaryData message, const char *name, uint64_t table)
{
    const size_t length = strlen(name);
    bool may = table && memmem(message.data, message.len, &table, sizeof table);
    for (const char *at = name; *at; at++)
        may |= *at == '"' || *at == '\'' || (unsigned char)*at > 127;
    for (size_t at = 0; !may && at + length <= message.len; at++)
        may = strncasecmp((const char *)message.data + at, name, length) == 0;
    return may;
}

static uint64_t checksum_of_users(const tc_version *version, const char *name, uint64_t table)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < version->object_count; i++) {
        const ProtobufCBinaryData message = version->objects[i]->stream.message;
        sum += may_use(message, name, table) ? tc_checksum(message.data, message.len) : 0;
    }
    return sum | 1;
}

static tc_status expect(tc_write_txn *txn, uint64_t table, const char *name, uint64_t checksum,
                        tc_error *err)
{
    operation check = begin_operation(txn, EXPECTATION, table, name);
    check.altered = checksum;
    return end_operation(txn, check, err);
}

tc_status tc_write_txn_expect_table(tc_write_txn *txn, const tc_table_version *table, tc_error *err)
{
    return expect(txn, table->id, "", checksum_of(table), err);
}

tc_status tc_write_txn_expect_users(tc_write_txn *txn, const tc_write_txn *part,
                                    const tc_version *version, tc_error *err)
{
    for (size_t i = 0; i < part->count; i++) {
        const operation *at = &part->operations[i];
        const tc_table_version *table = tc_version_table(version, at->table);
        const char *name = table ? table->shared->definition.name : part->bytes.data + at->name;
        if (name[0] && !(table && i > 0 && at[-1].table == at->table))
            TC_TRY(expect(txn, at->table, name, checksum_of_users(version, name, at->table), err));
    }
    return TC_OK;
}

tc_status tc_write_txn_alter_table(tc_write_txn *txn, const tc_table_version *table,
                                   const tc_table_definition *definition, tc_error *err)
{
    return put_table(txn, table->id, definition, checksum_of(table), err);
}

tc_status tc_write_txn_drop_table(tc_write_txn *txn, uint64_t id, tc_error *err)
{
    operation drop = begin_operation(txn, TC_WAL_DROP_TABLE, id, "");
    drop.effects = TC_TXN_REMOVES | TC_TXN_DROPS;
    tc_buffer_append(&txn->bytes, &id, sizeof id);
    return end_operation(txn, drop, err);
}

static tc_status add_declaration(tc_write_txn *txn, tc_wal_entry_kind kind,
                                 const tc_declaration *declaration, tc_error *err)
{
    if (declaration->message)
        return tc_write_txn_define(txn, kind, declaration->name, declaration->message,
                                   declaration->message_length, err);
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
    change.is_rewrite = delta->n_added > 0 && txn->whole->is_rewriting;
    change.rows = change.is_rewrite ? 0 : rows;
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
    drop.effects = is_retention ? TC_TXN_EXPIRES : TC_TXN_REMOVES;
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

static tc_status take_segment(void *whole, uint64_t table, const char *entry, size_t length,
                              uint32_t rows, tc_error *err)
{
    Tercet__SegmentDelta delta = TERCET__SEGMENT_DELTA__INIT;
    delta.table = table;
    delta.added = &(ProtobufCBinaryData){length, (uint8_t *)entry};
    delta.n_added = 1;
    return add_delta(((tc_write_txn *)whole)->loader, &delta, rows, err);
}

static tc_status begin_load(tc_write_txn *txn, const tc_load_options *options, tc_error *err)
{
    tc_write_txn *whole = txn->whole;
    if (!whole->files) {
        const tc_segment_files_owner owner = {whole->load, !txn->database->is_temporary,
                                              create_file, take_segment, whole};
        TC_TRY(tc_segment_files_create(txn->context, owner, &whole->files, err));
    }
    whole->loader = txn;
    whole->is_rewriting = options->is_rewrite;
    txn->owns_files = txn != whole;
    return TC_OK;
}

tc_status tc_write_txn_load(tc_write_txn *txn, uint64_t id, const tc_table_definition *definition,
                            tc_source *rows, const tc_load_options *options, tc_error *err)
{
    const tc_load_options chosen = options ? *options : (tc_load_options){0};
    TC_TRY(begin_load(txn, &chosen, err));
    return tc_segment_files_load(txn->whole->files, id, definition, txn->encoding, rows, chosen,
                                 err);
}

tc_status tc_write_txn_put_segment(tc_write_txn *txn, uint64_t id, tc_segment_contents contents,
                                   tc_load_options options, tc_error *err)
{
    contents.encoding = txn->encoding;
    TC_TRY(begin_load(txn, &options, err));
    return tc_segment_files_put(txn->whole->files, id, &contents, options, err);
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
    return given->is_rewrite || (txn->keeps_rows && given->kind == TC_WAL_SEGMENTS)
               ? 0
               : given->effects;
}

unsigned tc_write_txn_effects(const tc_write_txn *txn, uint64_t id)
{
    unsigned effects = 0;
    for (size_t i = 0; i < txn->count; i++)
        if (txn->operations[i].table == id)
            effects |= effects_of(txn, &txn->operations[i]);
    return effects;
}

bool tc_write_txn_touches(const tc_write_txn *txn, uint64_t id)
{
    for (size_t i = 0; i < txn->count; i++)
        if (txn->operations[i].table == id)
            return true;
    return false;
}

bool tc_write_txn_defines_keys(const tc_write_txn *txn)
{
    for (size_t i = 0; i < txn->count; i++)
        if (txn->operations[i].defines_keys)
            return true;
    return false;
}

static tc_status list_loaded(const tc_write_txn *txn, tc_stored_table *table, tc_arena *scratch,
                             tc_error *err)
{
    for (size_t i = 0; i < txn->count; i++) {
        const operation *at = &txn->operations[i];
        const Tercet__SegmentDelta *delta;
        if (at->table != table->id || at->effects != TC_TXN_LOADS || at->is_rewrite)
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

static tc_status check_unaltered(const operation *given, const char *name, tc_applier *applier,
                                 tc_error *err)
{
    const tc_table_version *old = tc_version_table(applier->version, given->table);
    if (!name[0])
        return old && checksum_of(old) == given->altered
                   ? TC_OK
                   : tc_applier_refuse(applier, TC_CONFLICT_REDEFINED,
                                       old ? old->shared->definition.name : "", err);
    if (checksum_of_users(applier->version, name, given->table) == given->altered)
        return TC_OK;
    applier->conflict = TC_CONFLICT_REDEFINED;
    return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_SERIALIZATION_FAILURE,
                      "another statement changed a view or function that may use \"%s\" meanwhile",
                      name);
}

static tc_status apply_operations(const tc_write_txn *txn, tc_applier *applier, tc_buffer *record,
                                  tc_error *err)
{
    tc_wal_record_start(record);
    for (size_t next = 0; next < txn->count;) {
        const operation *at = &txn->operations[next];
        const char *name = txn->bytes.data + at->name;
        if (at->altered)
            TC_TRY(check_unaltered(at, name, applier, err));
        if (at->kind == EXPECTATION) {
            next++;
            continue;
        }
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
    if (status == TC_OK) {
        applier.version->is_overlay = true;
        status = tc_snapshot_of(txn->database, txn->context, applier.version, out, err);
    }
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
