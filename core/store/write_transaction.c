/* The commit of the catalog. A write transaction first writes its segment files, under names that
 * no one else uses, and syncs each. Meanwhile it lists what it will do to the catalog as deltas in
 * memory. To commit, it syncs the segments' folder, then applies all deltas in one SQLite
 * transaction, which raises the generation by one (store/catalog/delta.c). That is the only step in
 * which writers wait for each other, and where conflicts between them are found.
 *
 * Before its first segment, it pins its load and leaves a marker file in the folder of loads. A
 * commit removes the marker. After a failure or a crash the marker stays but the pin ends, so
 * garbage collection knows to delete the files that the catalog does not list.
 *
 * Invariant: the catalog never names a segment that is not whole on the disk. */
#include "store/write_transaction.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/names.h"
#include "store/catalog/delta.h"
#include "store/catalog/pin.h"
#include "store/write/load.h"

struct tc_write_txn {
    tc_database *database;
    tc_context *context;
    tc_bounds_encoding encoding;
    uint64_t load;
    uint32_t segment_count;
    _Atomic uint64_t rows;
    tc_file pin;           /* on the load, from its first segment on */
    char marker[PATH_MAX]; /* tells garbage collection to check this load's files */

    pthread_mutex_t lock; /* guards the pin and the rest while a load runs */
    tc_arena arena;
    tc_catalog_delta *deltas;
    size_t delta_count, delta_capacity;
};

/* Below TC_FIRST_LOAD_PIN, and not 0. */
static tc_status draw_id(uint64_t *out, tc_error *err)
{
    if (getentropy(out, sizeof *out) != 0)
        return tc_fail_errno(err, "cannot draw a random number");
    *out = (*out >> 3) + 1;
    return TC_OK;
}

tc_status tc_write_txn_begin(tc_database *database, tc_context *context,
                             tc_bounds_encoding encoding, tc_write_txn **out, tc_error *err)
{
    uint64_t load;
    *out = NULL;
    TC_TRY(draw_id(&load, err));
    tc_write_txn *txn = *out = tc_alloc(context->memory, 1, sizeof *txn, err);
    if (!txn)
        return TC_ERR_MEMORY;
    *txn = (tc_write_txn){database,
                          context,
                          encoding,
                          load,
                          .pin = TC_FILE_CLOSED,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .arena.memory = context->memory};
    return TC_OK;
}

void tc_write_txn_destroy(tc_write_txn *txn)
{
    if (!txn)
        return;
    tc_file_close(&txn->pin);
    tc_arena_release(&txn->arena);
    tc_free(txn->deltas);
    tc_free(txn);
}

/* Copies the name and the message that the delta points at. */
static tc_status add_delta(tc_write_txn *txn, tc_catalog_delta delta, tc_error *err)
{
    tc_arena *arena = &txn->arena;
    TC_TRY(tc_grow(arena->memory, &txn->deltas, &txn->delta_capacity, txn->delta_count + 1,
                   sizeof delta, err));
    delta.table_name = tc_arena_string(arena, delta.table_name, strlen(delta.table_name), err);
    delta.message = tc_arena_string(arena, delta.message, delta.length, err);
    if (!delta.table_name || !delta.message)
        return TC_ERR_MEMORY;
    txn->deltas[txn->delta_count++] = delta;
    return TC_OK;
}

tc_status tc_write_txn_create_table(tc_write_txn *txn, const tc_table_definition *definition,
                                    uint64_t *id, tc_error *err)
{
    tc_buffer message = {.memory = txn->context->memory};
    TC_TRY(draw_id(id, err));
    tc_status status = tc_definition_encode(definition, &message, err);
    if (status == TC_OK)
        status = add_delta(txn,
                           (tc_catalog_delta){TC_DELTA_CREATE_TABLE, *id, definition->name,
                                              .message = message.data, .length = message.length},
                           err);
    tc_buffer_release(&message);
    return status;
}

tc_status tc_write_txn_drop_table(tc_write_txn *txn, const tc_stored_table *table, tc_error *err)
{
    return add_delta(
        txn, (tc_catalog_delta){TC_DELTA_DROP_TABLE, table->id, .table_name = table->table.name},
        err);
}

static tc_catalog_delta delta_of(tc_catalog_delta_kind kind, const tc_declaration *declaration)
{
    return (tc_catalog_delta){kind, declaration->kind, declaration->name,
                              .message = declaration->sql, .length = strlen(declaration->sql)};
}

tc_status tc_write_txn_declare(tc_write_txn *txn, const tc_declaration *declaration, tc_error *err)
{
    return add_delta(txn, delta_of(TC_DELTA_DECLARE, declaration), err);
}

tc_status tc_write_txn_undeclare(tc_write_txn *txn, const tc_declaration *declaration,
                                 tc_error *err)
{
    return add_delta(txn, delta_of(TC_DELTA_UNDECLARE, declaration), err);
}

tc_status tc_write_txn_drop_segment(tc_write_txn *txn, const tc_stored_table *table,
                                    const tc_segment_entry *segment, tc_error *err)
{
    return add_delta(txn,
                     (tc_catalog_delta){TC_DELTA_DROP_SEGMENT, table->id, table->table.name,
                                        segment->id, .message = (const char *)segment->message.data,
                                        .length = segment->message.len},
                     err);
}

static tc_status make_folder(const tc_database *database, const char *path, tc_error *err)
{
    if (mkdir(path, 0777) == 0)
        return tc_database_sync_folder(database, database->folder, err);
    return errno == EEXIST ? TC_OK : tc_fail_errno(err, "cannot make '%s'", path);
}

static tc_status create_file(const tc_database *database, const char *path, tc_file *out,
                             tc_error *err)
{
    *out = (tc_file){&database->fs, open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), path,
                     .is_regular = true};
    return out->fd >= 0 ? TC_OK : tc_fail_errno(err, "cannot write '%s'", path);
}

static tc_status announce_load(tc_write_txn *txn, tc_error *err)
{
    const tc_database *database = txn->database;
    const int64_t pin = TC_FIRST_LOAD_PIN + (int64_t)txn->load;
    tc_file marker;
    TC_TRY(make_folder(database, database->segments, err));
    TC_TRY(make_folder(database, database->loads, err));
    TC_TRY(tc_pin_take(database->pins_path, pin, pin + 1, &txn->pin, err));
    snprintf(txn->marker, sizeof txn->marker, "%s/%s", database->loads,
             tc_segment_name_of((tc_segment_id){txn->load, 0}).text);
    const tc_status status = create_file(database, txn->marker, &marker, err);
    tc_file_close(status == TC_OK ? &marker : &txn->pin);
    return status;
}

static tc_status write_file(const tc_write_txn *txn, const tc_segment_contents *contents,
                            tc_segment_id id, tc_buffer *entry, tc_error *err)
{
    const tc_database *database = txn->database;
    char path[PATH_MAX];
    tc_file file;
    snprintf(path, sizeof path, "%s/%s", database->segments, tc_segment_name_of(id).text);
    TC_TRY(create_file(database, path, &file, err));
    tc_status status = tc_segment_write(txn->context, contents, id, &file, entry, err);
    if (status == TC_OK && !database->is_temporary)
        status = tc_file_sync(&file, err);
    tc_file_close(&file);
    return status;
}

typedef struct {
    tc_write_txn *txn;
    tc_catalog_delta delta; /* what all its segments share */
    uint32_t first_number;
} loading;

static tc_status take_segment(void *self, uint32_t number, const tc_segment_contents *contents,
                              tc_error *err)
{
    const loading *job = self;
    tc_write_txn *txn = job->txn;
    pthread_mutex_lock(&txn->lock);
    tc_status status = txn->pin.fd < 0 ? announce_load(txn, err) : TC_OK;
    txn->segment_count++;
    pthread_mutex_unlock(&txn->lock);
    TC_TRY(status);

    tc_buffer entry = {.memory = txn->context->memory};
    tc_catalog_delta delta = job->delta;
    delta.segment = (tc_segment_id){txn->load, job->first_number + number};
    status = write_file(txn, contents, delta.segment, &entry, err);
    delta.message = entry.data;
    delta.length = entry.length;
    txn->rows += contents->rows->rows;
    pthread_mutex_lock(&txn->lock);
    status = status == TC_OK ? add_delta(txn, delta, err) : status;
    pthread_mutex_unlock(&txn->lock);
    tc_buffer_release(&entry);
    return status;
}

static int compare_numbers(const void *left, const void *right)
{
    const tc_catalog_delta *a = left, *b = right;
    return a->segment.number < b->segment.number ? -1 : a->segment.number > b->segment.number;
}

tc_status tc_write_txn_load(tc_write_txn *txn, uint64_t id, const tc_table_definition *definition,
                            tc_source *rows, const tc_snapshot *replaces, tc_error *err)
{
    const size_t first = txn->delta_count;
    loading job = {txn,
                   {TC_DELTA_ADD_SEGMENT, id, definition->name,
                    .rank = replaces ? tc_snapshot_generation(replaces) : 0},
                   txn->segment_count};
    const tc_load_target target = {definition, txn->encoding, take_segment, .self = &job};
    TC_TRY(tc_load(txn->context, rows, &target, err));
    if (txn->delta_count > first)
        qsort(txn->deltas + first, txn->delta_count - first, sizeof *txn->deltas, compare_numbers);
    return TC_OK;
}

uint64_t tc_write_txn_rows(const tc_write_txn *txn)
{
    return txn->rows;
}

unsigned tc_write_txn_effects(const tc_write_txn *txn, const char *table)
{
    unsigned effects = 0;
    for (size_t i = 0; i < txn->delta_count; i++) {
        const tc_catalog_delta_kind kind = txn->deltas[i].kind;
        if (!tc_names_match(txn->deltas[i].table_name, table))
            continue;
        effects |= kind == TC_DELTA_ADD_SEGMENT ? TC_TXN_LOADS : 0;
        effects |=
            kind == TC_DELTA_DROP_SEGMENT || kind == TC_DELTA_DROP_TABLE ? TC_TXN_REMOVES : 0;
    }
    return effects;
}

uint64_t tc_write_txn_id(const tc_write_txn *txn)
{
    return txn->load;
}

tc_status tc_write_txn_open_loaded(const tc_write_txn *txn, uint64_t id,
                                   const tc_table_definition *definition, tc_stored_table **out,
                                   tc_error *err)
{
    const tc_database *database = txn->database;
    tc_buffer message = {.memory = txn->context->memory};
    *out = NULL;
    tc_status status = tc_definition_encode(definition, &message, err);
    if (status == TC_OK)
        status = tc_stored_table_create(message.memory, &database->fs, database->segments,
                                        message.data, message.length, out, err);
    tc_buffer_release(&message);
    for (size_t i = 0; status == TC_OK && i < txn->delta_count; i++) {
        const tc_catalog_delta *delta = &txn->deltas[i];
        if (delta->kind == TC_DELTA_ADD_SEGMENT && delta->table == id)
            status = tc_stored_table_add(*out, delta->message, delta->length, err);
    }
    if (status != TC_OK) {
        tc_stored_table_destroy(*out);
        *out = NULL;
    }
    return status;
}

tc_status tc_write_txn_commit(tc_write_txn *txn, tc_error *err)
{
    tc_database *database = txn->database;
    if (txn->delta_count == 0)
        return TC_OK;
    if (txn->segment_count > 0)
        TC_TRY(tc_database_sync_folder(database, database->segments, err));
    TC_TRY(tc_context_check(txn->context, err));
    TC_TRY(tc_catalog_commit(&database->catalog, txn->context, txn->deltas, txn->delta_count, err));
    if (txn->segment_count > 0)
        unlink(txn->marker);
    return TC_OK;
}
