/* Garbage collection. It deletes the segments that commits have dropped, once no older generation
 * is pinned, and then logs that it has. A pack goes with its last segment; until then, holes are
 * punched where the others were. It also deletes the files of loads that ended without a commit,
 * and the manifests and logs that checkpoints have replaced.
 *
 * Any process may run it at any time, since a new snapshot needs none of those files, and a crash
 * leaves only work to repeat. It never deletes a segment just because no table lists it: databases
 * may share a folder of segments. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/snapshot_state.h"
#include "store/wal/checkpoint.h"
#include "store/write_transaction.h"

typedef struct {
    tc_segment_id file;
    uint64_t offset, bytes, table;
    bool is_packed;
    bool is_unseen; /* by every snapshot */
} dead_segment;

typedef struct {
    tc_database *database;
    const tc_context *context;
    tc_file probe;
    tc_snapshot *snapshot;
    const tc_version *version; /* the snapshot's */
    dead_segment *dead;        /* by file and offset */
    size_t dead_count, dead_capacity;

    uint64_t load;     /* whose files are being looked at */
    uint32_t *numbers; /* of those that are in use; rising */
    size_t number_count, number_capacity;
} gc_job;

/* The latest, since a commit that is still being synced may name files too. */
static tc_status renew_snapshot(gc_job *job, tc_error *err)
{
    tc_snapshot_release(job->snapshot);
    TC_TRY(tc_snapshot_take_latest(job->database, job->context, &job->snapshot, err));
    job->version = tc_snapshot_version(job->snapshot);
    return TC_OK;
}

static tc_status add_dead(gc_job *job, const Tercet__Garbage *garbage, bool is_unseen,
                          tc_error *err)
{
    TC_TRY(tc_grow(job->context->memory, &job->dead, &job->dead_capacity,
                   job->dead_count + garbage->n_extents, sizeof *job->dead, err));
    for (size_t i = 0; i < garbage->n_extents; i++) {
        const Tercet__Extent *extent = garbage->extents[i];
        job->dead[job->dead_count++] = (dead_segment){{extent->load, extent->number},
                                                      extent->offset,
                                                      extent->bytes,
                                                      garbage->table,
                                                      extent->has_offset,
                                                      is_unseen};
    }
    return TC_OK;
}

static int compare_files(tc_segment_id a, tc_segment_id b)
{
    return a.load != b.load ? TC_THREE_WAY(a.load, b.load) : TC_THREE_WAY(a.number, b.number);
}

static int compare_dead(const void *left, const void *right)
{
    const dead_segment *a = left, *b = right;
    const int order = compare_files(a->file, b->file);
    return order != 0 ? order : TC_THREE_WAY(a->offset, b->offset);
}

/* No snapshot sees those that died up to `unseen`. A table whose manifest is damaged can still be
 * dropped, but its files cannot be found. */
static tc_status list_dead(gc_job *job, int64_t unseen, tc_error *err)
{
    tc_arena arena = {.memory = job->context->memory};
    const tc_dropped *dropped;
    tc_status status = TC_OK;
    job->dead_count = 0;
    for (size_t i = 0; status == TC_OK && (dropped = tc_garbage_at(job->version->garbage, i));
         i++) {
        Tercet__Garbage garbage;
        status = tc_dropped_list(dropped, &arena, &garbage, err);
        if (status == TC_OK) {
            status = add_dead(job, &garbage, dropped->died <= unseen, err);
        } else if (status == TC_ERR_DATA && dropped->died <= unseen) {
            tc_context_notice(job->context, "some dropped segments may be left: %s", err->message);
            status = TC_OK;
        }
        tc_arena_clear(&arena);
    }
    tc_arena_release(&arena);
    if (job->dead_count > 0)
        qsort(job->dead, job->dead_count, sizeof *job->dead, compare_dead);
    return status;
}

static tc_status add_number(gc_job *job, tc_segment_id file, tc_error *err)
{
    if (file.load != job->load)
        return TC_OK;
    TC_TRY(tc_grow(job->context->memory, &job->numbers, &job->number_capacity,
                   job->number_count + 1, sizeof *job->numbers, err));
    job->numbers[job->number_count++] = file.number;
    return TC_OK;
}

static tc_status add_live_numbers(gc_job *job, const tc_table_version *table, tc_error *err)
{
    const tc_partition_list *list;
    TC_TRY(tc_segment_set_partitions(table->segments, &list, err));
    for (size_t i = 0; i < list->count; i++) {
        const tc_segment_entry *const *segments;
        if (!tc_partition_has_load(list->partitions[i], job->load))
            continue;
        TC_TRY(tc_partition_segments(list->partitions[i], &segments, err));
        for (size_t j = 0; j < list->partitions[i]->count; j++)
            TC_TRY(add_number(job, segments[j]->id, err));
    }
    return TC_OK;
}

static int compare_numbers(const void *left, const void *right)
{
    return TC_THREE_WAY(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void sort_numbers(gc_job *job)
{
    if (job->number_count > 0)
        qsort(job->numbers, job->number_count, sizeof *job->numbers, compare_numbers);
}

static bool has_number(const gc_job *job, uint32_t number)
{
    return job->number_count > 0 &&
           bsearch(&number, job->numbers, job->number_count, sizeof number, compare_numbers);
}

/* A pack holds segments of one table only. */
static tc_status has_live_segments(gc_job *job, const dead_segment *dead, bool *out, tc_error *err)
{
    const tc_table_version *table = tc_version_table(job->version, dead->table);
    job->load = dead->file.load;
    job->number_count = 0;
    if (table && dead->is_packed)
        TC_TRY(add_live_numbers(job, table, err));
    sort_numbers(job);
    *out = has_number(job, dead->file.number);
    return TC_OK;
}

/* Only an attempt: a file system without holes gets the room back when the pack goes. A file with
 * another hard link may belong to a copy of the database too. */
static void punch_holes(const gc_job *job, const dead_segment *first, const dead_segment *end)
{
    char path[PATH_MAX];
    struct stat facts;
    snprintf(path, sizeof path, "%s/%s", job->database->segments,
             tc_segment_name_of(first->file).text);
    tc_file pack = {.fd = open(path, O_WRONLY | O_CLOEXEC)};
    const bool is_ours = pack.fd >= 0 && fstat(pack.fd, &facts) == 0 && facts.st_nlink == 1;
    while (is_ours && first < end) {
        const dead_segment start = *first++;
        uint64_t bytes = start.bytes;
        while (first < end && first->is_unseen == start.is_unseen &&
               first->offset == start.offset + bytes)
            bytes += first++->bytes;
        if (start.is_unseen)
            (void)fallocate(pack.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                            (off_t)start.offset, (off_t)bytes);
    }
    tc_file_close(&pack);
}

static tc_status free_file(gc_job *job, const dead_segment *first, const dead_segment *end,
                           tc_error *err)
{
    size_t unseen = 0;
    bool is_needed = true;
    for (const dead_segment *at = first; at < end; at++)
        unseen += at->is_unseen;
    if (unseen == (size_t)(end - first))
        TC_TRY(has_live_segments(job, first, &is_needed, err));
    if (!is_needed)
        return tc_folder_delete(job->database->segments, tc_segment_name_of(first->file).text, err);
    if (unseen > 0)
        punch_holes(job, first, end);
    return TC_OK;
}

static tc_status log_collected(const gc_job *job, int64_t through, tc_error *err)
{
    tc_context context = tc_context_apart(job->context);
    tc_write_txn *txn;
    TC_TRY(tc_write_txn_begin(job->database, &context, TC_BOUNDS_BINARY, &txn, err));
    tc_status status =
        tc_write_txn_define(txn, TC_WAL_COLLECTED, "", &through, sizeof through, err);
    if (status == TC_OK)
        status = tc_write_txn_commit(txn, NULL, err);
    tc_write_txn_destroy(txn);
    return status;
}

static tc_status delete_dropped(gc_job *job, tc_error *err)
{
    const tc_dropped *oldest = tc_garbage_at(job->version->garbage, 0);
    if (!oldest)
        return TC_OK;
    const int64_t unseen = tc_pin_lowest(&job->probe, 0, job->version->generation);
    if (oldest->died > unseen)
        return TC_OK;
    TC_TRY(list_dead(job, unseen, err));
    for (size_t first = 0, end = 0; first < job->dead_count; first = end) {
        while (end < job->dead_count &&
               compare_files(job->dead[first].file, job->dead[end].file) == 0)
            end++;
        TC_TRY(free_file(job, job->dead + first, job->dead + end, err));
    }
    if (job->dead_count > 0)
        TC_TRY(tc_database_sync_folder(job->database, job->database->segments, err));
    return log_collected(job, unseen, err);
}

static tc_status delete_if_orphan(void *self, const char *name, tc_error *err)
{
    const gc_job *job = self;
    tc_segment_id id;
    return tc_segment_name_parse(name, &id) && id.load == job->load && !has_number(job, id.number)
               ? tc_folder_delete(job->database->segments, name, err)
               : TC_OK;
}

/* A load's marker has the name of its first file. Once its pin has ended the load can no longer
 * commit, so any of its files that a later snapshot does not know is an orphan. */
static tc_status sweep_if_ended(void *self, const char *marker, tc_error *err)
{
    gc_job *job = self;
    tc_segment_id id;
    if (!tc_segment_name_parse(marker, &id) || id.load >= TC_CHECKPOINT_LOCK - TC_FIRST_LOAD_PIN)
        return TC_OK;
    const int64_t pin = TC_FIRST_LOAD_PIN + (int64_t)id.load;
    if (tc_pin_is_held(&job->probe, pin, pin + 1))
        return TC_OK;
    TC_TRY(renew_snapshot(job, err));
    TC_TRY(list_dead(job, INT64_MIN, err));
    job->load = id.load;
    job->number_count = 0;
    for (size_t i = 0; i < job->dead_count; i++)
        TC_TRY(add_number(job, job->dead[i].file, err));
    for (size_t i = 0; i < job->version->table_count; i++)
        TC_TRY(add_live_numbers(job, job->version->tables[i], err));
    sort_numbers(job);
    TC_TRY(tc_folder_list(job->database->segments, delete_if_orphan, job, err));
    return tc_folder_delete(job->database->loads, marker, err);
}

static bool descends_from(const tc_segment_set *segments, tc_segment_id id)
{
    const tc_manifest *manifest = tc_segment_set_manifest(segments);
    return manifest && compare_files(manifest->name.id, id) == 0;
}

static bool is_replaced_manifest(const tc_version *version, const char *name)
{
    const tc_dropped *dropped;
    char *end;
    tc_segment_id id = {.load = strtoull(name, &end, 16)};
    id.number = *end == '-' ? (uint32_t)strtoul(end + 1, NULL, 10) : 0;
    bool is_used = strcmp(name, tc_manifest_file_name(id).text) != 0;
    for (size_t i = 0; !is_used && i < version->table_count; i++)
        is_used = descends_from(version->tables[i]->segments, id);
    for (size_t i = 0; !is_used && (dropped = tc_garbage_at(version->garbage, i)); i++)
        is_used = descends_from(dropped->segments, id);
    return !is_used;
}

/* A running checkpoint has manifests that no log names yet, so the second look is under its lock.
 * The folder is synced because a power cut could otherwise bring back a log that names the file. */
static tc_status delete_if_replaced(void *self, const char *name, tc_error *err)
{
    gc_job *job = self;
    const tc_database *database = job->database;
    tc_file lock;
    if (!is_replaced_manifest(job->version, name) ||
        tc_pin_is_held(&job->probe, 0, job->version->checkpoint))
        return TC_OK;
    TC_TRY(tc_lock_take(database->pins_path, job->context, TC_CHECKPOINT_LOCK, false, &lock, err));
    tc_status status = lock.fd >= 0 ? renew_snapshot(job, err) : TC_OK;
    const bool is_unused = lock.fd >= 0 && status == TC_OK &&
                           is_replaced_manifest(job->version, name) &&
                           !tc_pin_is_held(&job->probe, 0, job->version->checkpoint);
    if (is_unused)
        status = tc_database_sync_folder(database, database->folder, err);
    if (is_unused && status == TC_OK)
        status = tc_folder_delete(database->manifests, name, err);
    tc_file_close(&lock);
    return status;
}

static tc_status delete_if_read(void *self, const char *name, tc_error *err)
{
    const gc_job *job = self;
    const int64_t checkpoint = strtoll(name, NULL, 10);
    if (checkpoint < 1 || checkpoint >= TC_MAX_GENERATION ||
        strcmp(name, tc_replaced_log_name(checkpoint).text) != 0 ||
        tc_pin_is_held(&job->probe, TC_FIRST_LOG_PIN, TC_FIRST_LOG_PIN + checkpoint + 1))
        return TC_OK;
    return tc_folder_delete(job->database->logs, name, err);
}

/* Dropped segments go first, because a full disk needs their room. */
static tc_status collect_garbage(gc_job *job, tc_error *err)
{
    const tc_database *database = job->database;
    TC_TRY(renew_snapshot(job, err));
    if (job->version->is_imported)
        return TC_OK;
    TC_TRY(tc_pin_take(database->pins_path, 0, 0, &job->probe, err));
    if (tc_garbage_at(job->version->garbage, 0)) {
        TC_TRY(delete_dropped(job, err));
        TC_TRY(renew_snapshot(job, err));
    }
    TC_TRY(tc_folder_list(database->manifests, delete_if_replaced, job, err));
    TC_TRY(tc_folder_list(database->logs, delete_if_read, job, err));
    return tc_folder_list(database->loads, sweep_if_ended, job, err);
}

tc_status tc_database_collect_garbage(tc_database *database, const tc_context *context,
                                      tc_error *err)
{
    if (!database->folder[0] || !tc_database_is_writable(database))
        return TC_OK;
    gc_job job = {database, context, .probe = TC_FILE_CLOSED};
    const tc_status status = collect_garbage(&job, err);
    tc_snapshot_release(job.snapshot);
    tc_file_close(&job.probe);
    tc_free(job.dead);
    tc_free(job.numbers);
    return status;
}
