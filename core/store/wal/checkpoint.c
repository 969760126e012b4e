/* Checkpoints. A checkpoint writes the present version as ordinary records into a new file, syncs
 * that, and renames it over the log. A crash leaves one whole file or the other. Every process,
 * this one too, then finds a new inode and rebuilds its version from the new file.
 *
 * The lists of segments are not in those records but in manifests, one for each table. A table
 * whose segments have not changed keeps its manifest. The others get theirs before the WAL lock is
 * taken, from a snapshot, and under the lock only if they have changed once more. */
#include "store/wal/checkpoint.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/snapshot.h"
#include "store/wal/record.h"

/* Every process that opens the database replays the log, so a quiet one keeps it short. */
#define BUSY_DEAD_BYTES ((uint64_t)4 << 20)
#define IDLE_DEAD_BYTES ((uint64_t)256 << 10)
/* Writers wait while a checkpoint copies the memtables. So under load it is put off until it saves
 * several times what it copies, or the second size. */
#define BUSY_GAIN 16
#define MOST_PUT_OFF_BYTES ((uint64_t)128 << 20)
#define RECORD_BYTES ((size_t)256 << 10)
#define RETRY_NANOS INT64_C(60000000000)

typedef struct {
    const tc_segment_set *segments; /* of a version that outlives the checkpoint */
    tc_manifest_name name;
} written_manifest;

typedef struct {
    tc_database *database;
    const tc_context *context;
    uint64_t load; /* in the names of its manifests */
    written_manifest *manifests;
    size_t count, capacity;
    tc_log_file log;
    tc_buffer record;
    uint64_t table; /* whose memtable is being written */
    bool is_named;  /* the log may name the manifests */
    bool is_copy;   /* in a folder that has none of the version's manifests or garbage */
} checkpoint;

tc_segment_name tc_replaced_log_name(int64_t generation)
{
    tc_segment_name name;
    snprintf(name.text, sizeof name.text, "%" PRId64 ".log", generation);
    return name;
}

/* NULL for a table without segments, or one whose manifest is yet to be written. */
static const tc_manifest_name *manifest_of(const checkpoint *job, const tc_segment_set *segments)
{
    if (segments && !job->is_copy && !tc_segment_set_has_changed(segments))
        return &tc_segment_set_manifest(segments)->name;
    for (size_t i = 0; i < job->count; i++)
        if (job->manifests[i].segments == segments)
            return &job->manifests[i].name;
    return NULL;
}

static tc_status write_manifest(checkpoint *job, const tc_segment_set *segments, tc_error *err)
{
    const tc_database *database = job->database;
    const tc_segment_id id = {job->load, (uint32_t)job->count};
    char path[PATH_MAX];
    tc_file file;
    TC_TRY(tc_grow(job->context->memory, &job->manifests, &job->capacity, job->count + 1,
                   sizeof *job->manifests, err));
    TC_TRY(tc_database_make_folder(database, database->manifests, err));
    snprintf(path, sizeof path, "%s/%s", database->manifests, tc_manifest_file_name(id).text);
    TC_TRY(tc_database_create_file(database, path, &file, err));
    written_manifest *added = &job->manifests[job->count++];
    *added = (written_manifest){segments, .name.id = id};
    tc_status status = tc_segment_set_write(segments, job->context, &file, &added->name, err);
    if (status == TC_OK)
        status = tc_file_sync(&file, err);
    tc_file_close(&file);
    return status;
}

static tc_status write_manifests(checkpoint *job, const tc_version *version, tc_error *err)
{
    const size_t count = job->count;
    if (!job->load)
        TC_TRY(tc_draw_id(&job->load, err));
    for (size_t i = 0; i < version->table_count; i++) {
        const tc_segment_set *segments = version->tables[i]->segments;
        if (segments && !manifest_of(job, segments))
            TC_TRY(write_manifest(job, segments, err));
    }
    return job->count > count
               ? tc_database_sync_folder(job->database, job->database->manifests, err)
               : TC_OK;
}

static tc_status put_record(checkpoint *job, size_t least_bytes, tc_error *err)
{
    TC_TRY(tc_buffer_check(&job->record, err));
    if (tc_wal_record_is_empty(&job->record) || job->record.length < least_bytes)
        return TC_OK;
    TC_TRY(tc_log_file_add_to_checkpoint(&job->log, &job->record, err));
    tc_wal_record_start(&job->record);
    return TC_OK;
}

/* Rows keep their generations, since a flush that began earlier may commit afterwards. */
static tc_status put_rows(void *self, tc_memtable_rows rows, tc_error *err)
{
    checkpoint *job = self;
    const tc_append_header header = {job->table, rows.generation, rows.time};
    const size_t begun = tc_wal_entry_begin(&job->record, TC_WAL_APPEND, "");
    tc_buffer_append(&job->record, &header, sizeof header);
    TC_TRY(tc_wal_put_batches(&job->record, rows.rows, err));
    tc_wal_entry_end(&job->record, begun);
    return put_record(job, RECORD_BYTES, err);
}

static tc_status put_table(checkpoint *job, const tc_table_version *table, tc_error *err)
{
    const tc_manifest_name *name = manifest_of(job, table->segments);
    Tercet__TableEntry entry = TERCET__TABLE_ENTRY__INIT;
    Tercet__ManifestName manifest = TERCET__MANIFEST_NAME__INIT;
    entry.id = job->table = table->id;
    entry.definition = table->shared->message;
    entry.has_expired_at = (entry.expired_at = table->expired_at) != 0;
    if (name) {
        manifest.load = name->id.load;
        manifest.number = name->id.number;
        manifest.bytes = name->bytes;
        manifest.checksum = name->checksum;
        entry.manifest = &manifest;
    }
    tc_wal_entry_add_message(&job->record, TC_WAL_PUT_TABLE, "", &entry.base);
    TC_TRY(tc_memtable_visit(table->memtable, job->context->memory, put_rows, job, err));
    return put_record(job, RECORD_BYTES, err);
}

static tc_status put_object(checkpoint *job, const tc_named_object *object, tc_error *err)
{
    const tc_stream_entry *stream = &object->stream;
    tc_wal_entry_add(&job->record,
                     (tc_wal_entry){object->is_declaration ? TC_WAL_DECLARE : TC_WAL_DEFINE,
                                    stream->name, (const char *)stream->message.data,
                                    stream->message.len});
    if (!stream->is_active)
        tc_wal_entry_add(&job->record, (tc_wal_entry){TC_WAL_DEACTIVATE, .name = stream->name});
    return put_record(job, RECORD_BYTES, err);
}

/* A dropped table's damaged manifest must not stop all checkpoints. Its files are then left. */
static tc_status put_garbage(checkpoint *job, const tc_dropped *dropped, tc_error *err)
{
    tc_arena arena = {.memory = job->context->memory};
    Tercet__Garbage garbage;
    const tc_status status = tc_dropped_list(dropped, &arena, &garbage, err);
    if (status == TC_OK && garbage.n_extents > 0)
        tc_wal_entry_add_message(&job->record, TC_WAL_GARBAGE, "", &garbage.base);
    tc_arena_release(&arena);
    return status == TC_OK || status == TC_ERR_DATA ? put_record(job, RECORD_BYTES, err) : status;
}

static tc_status put_version(checkpoint *job, const tc_version *version, tc_error *err)
{
    const tc_dropped *dropped;
    tc_wal_record_start(&job->record);
    for (size_t i = 0; i < version->table_count; i++)
        TC_TRY(put_table(job, version->tables[i], err));
    for (size_t i = 0; i < version->object_count; i++)
        TC_TRY(put_object(job, version->objects[i], err));
    for (size_t i = 0; !job->is_copy && (dropped = tc_garbage_at(version->garbage, i)); i++)
        TC_TRY(put_garbage(job, dropped, err));
    TC_TRY(put_record(job, 0, err));
    return tc_log_file_end_checkpoint(&job->log, err);
}

/* Keeps the present log for a change feed that has not reached it yet. Writers never fail for a
 * feed's sake: if the link cannot be made, the feed reports that the log is missing. */
static void keep_log_for_feeds(const tc_database *database)
{
    const tc_wal *wal = &database->state.wal;
    char path[PATH_MAX];
    tc_error ignored;
    tc_file probe;
    if (tc_pin_take(database->pins_path, 0, 0, &probe, &ignored) != TC_OK)
        return;
    snprintf(path, sizeof path, "%s/%s", database->logs,
             tc_replaced_log_name(wal->log.checkpoint).text);
    if (wal->log.format == TC_FORMAT_VERSION &&
        tc_pin_is_held(&probe, TC_FIRST_LOG_PIN, TC_FIRST_LOG_PIN + wal->log.checkpoint + 1) &&
        tc_database_make_folder(database, database->logs, &ignored) == TC_OK)
        (void)!link(wal->path, path);
    tc_file_close(&probe);
}

static tc_status replace_log(checkpoint *job, const tc_version *version, tc_error *err)
{
    tc_database *database = job->database;
    tc_wal *wal = &database->state.wal;
    uint64_t id = wal->log.database_id;
    if (!id)
        TC_TRY(tc_draw_id(&id, err));
    TC_TRY(write_manifests(job, version, err));
    TC_TRY(
        tc_log_file_begin(&database->fs, wal->path, version->generation + 1, id, &job->log, err));
    TC_TRY(put_version(job, version, err));
    keep_log_for_feeds(database);
    const tc_status status = tc_wal_replace(wal, &job->log, err);
    job->is_named = status == TC_OK || tc_wal_is_replaced(wal);
    return status;
}

static checkpoint begin(tc_database *database, const tc_context *context)
{
    return (checkpoint){database, context, .log = TC_LOG_FILE_CLOSED,
                        .record.memory = context->memory};
}

static void end(checkpoint *job)
{
    tc_error ignored;
    for (size_t i = 0; !job->is_named && i < job->count; i++)
        (void)!tc_folder_delete(job->database->manifests,
                                tc_manifest_file_name(job->manifests[i].name.id).text, &ignored);
    tc_file_close(&job->log.file);
    tc_buffer_release(&job->record);
    tc_free(job->manifests);
}

tc_status tc_checkpoint_write(tc_database *database, const tc_context *context,
                              const tc_version *version, tc_error *err)
{
    checkpoint job = begin(database, context);
    const tc_status status = replace_log(&job, version, err);
    end(&job);
    return status;
}

static tc_status write_copy(checkpoint *job, const tc_version *version, tc_checkpoint_export to,
                            const char *path, tc_error *err)
{
    TC_TRY(write_manifests(job, version, err));
    for (size_t i = 0; i < job->count; i++)
        TC_TRY(to.take_manifest(to.self, job->manifests[i].name.id, err));
    TC_TRY(
        tc_log_file_begin(&to.database->fs, path, version->generation + 1, to.id, &job->log, err));
    TC_TRY(put_version(job, version, err));
    return tc_file_publish(&job->log.file, err);
}

tc_status tc_checkpoint_write_copy(const tc_context *context, const tc_version *version,
                                   tc_checkpoint_export to, tc_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" TC_WAL_NAME, to.database->folder);
    checkpoint job = begin(to.database, context);
    job.is_copy = job.is_named = true;
    const tc_status status = write_copy(&job, version, to, path, err);
    end(&job);
    return status;
}

static tc_status run(checkpoint *job, const tc_version *recent, tc_error *err)
{
    tc_database *database = job->database;
    TC_TRY(write_manifests(job, recent, err));
    TC_TRY(tc_wal_state_lock(database, job->context, err));
    tc_status status = replace_log(job, database->state.latest, err);
    if (status == TC_OK)
        status = tc_wal_state_reload(database, job->context, err);
    tc_wal_state_unlock(database);
    return status;
}

/* Rewriting the memtables must be worth it too. */
static bool is_due(const tc_version *version, uint64_t least_dead_bytes)
{
    uint64_t live_bytes = 0;
    for (size_t i = 0; i < version->table_count; i++)
        live_bytes += version->tables[i]->logged_bytes;
    if (least_dead_bytes == BUSY_DEAD_BYTES)
        least_dead_bytes =
            TC_MAX(least_dead_bytes, TC_MIN(BUSY_GAIN * live_bytes, MOST_PUT_OFF_BYTES));
    return !version->is_imported &&
           (least_dead_bytes == 0 ||
            version->dead_bytes >= TC_MAX(least_dead_bytes, live_bytes / 2));
}

/* The lock also keeps garbage collection from the manifests that no log names yet. */
static tc_status lock_and_run(tc_database *database, const tc_context *context,
                              uint64_t least_dead_bytes, tc_error *err)
{
    tc_snapshot *snapshot;
    tc_file lock;
    TC_TRY(tc_lock_take(database->pins_path, context, TC_CHECKPOINT_LOCK, least_dead_bytes == 0,
                        &lock, err));
    if (lock.fd < 0)
        return TC_OK;
    checkpoint job = begin(database, context);
    tc_status status = tc_snapshot_take(database, context, &snapshot, err);
    if (status == TC_OK && is_due(tc_snapshot_version(snapshot), least_dead_bytes))
        status = run(&job, tc_snapshot_version(snapshot), err);
    end(&job);
    tc_snapshot_release(snapshot);
    tc_file_close(&lock);
    return status;
}

tc_status tc_database_checkpoint(tc_database *database, const tc_context *context, tc_error *err)
{
    if (database->is_temporary)
        return TC_OK;
    TC_TRY(tc_database_migrate(database, context, err));
    return lock_and_run(database, context, 0, err);
}

tc_status tc_database_checkpoint_if_due(tc_database *database, const tc_context *context,
                                        bool is_idle, tc_error *err)
{
    const uint64_t least_dead_bytes = is_idle ? IDLE_DEAD_BYTES : BUSY_DEAD_BYTES;
    const tc_version *version;
    if (database->is_temporary || !tc_database_is_writable(database) ||
        tc_clock_steady() < database->next_checkpoint)
        return TC_OK;
    TC_TRY(tc_wal_state_read(database, context, false, &version, err));
    const bool is_wanted = is_due(version, least_dead_bytes);
    tc_version_release(version);
    const tc_status status =
        is_wanted ? lock_and_run(database, context, least_dead_bytes, err) : TC_OK;
    if (status != TC_OK && status != TC_ERR_CANCELLED) {
        database->next_checkpoint = tc_clock_steady() + RETRY_NANOS;
        tc_error_wrap(err, "a checkpoint failed, so the log keeps growing");
    }
    return status;
}
