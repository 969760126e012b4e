/* Commits and reads. A writer takes the WAL lock, catches up with the records of other processes,
 * applies its own to a copy of the latest version, and appends it. A failure up to there just drops
 * the copy. It then unlocks and syncs, so writers share syncs, and only then publishes the version
 * and is acknowledged.
 *
 * A reader takes no part in that. It looks for records of other processes, applies any under the
 * apply mutex, and syncs them itself, since their writers may have been acknowledged. If there are
 * none it takes the published version at once. While a thread of its own process holds the WAL
 * lock there can be none, so it does not even look.
 *
 * A database of format version 1 has two commit points, so reading it takes the WAL lock. */
#include "store/wal/wal_state.h"

#include <time.h>

#include "store/catalog/apply.h"
#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/migration/migration.h"

#define PATIENCE_NANOS 50000000L
#define NANOS_PER_SECOND 1000000000L

void tc_wal_state_init(tc_wal_state *state)
{
    *state = (tc_wal_state){.writer = PTHREAD_MUTEX_INITIALIZER,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .wal = TC_WAL_CLOSED};
}

tc_status tc_wal_state_start_empty(tc_wal_state *state, tc_memory *memory, tc_error *err)
{
    tc_version *empty;
    TC_TRY(tc_version_create(memory, &empty, err));
    empty->generation = 1;
    state->latest = empty;
    state->published = tc_version_retain(empty);
    return TC_OK;
}

void tc_wal_state_release(tc_wal_state *state)
{
    tc_version_release(state->latest);
    tc_version_release(state->published);
    tc_wal_close(&state->wal);
}

/* The version must be durable. */
static void publish(tc_wal_state *state, const tc_version *version)
{
    const tc_version *old = NULL;
    pthread_mutex_lock(&state->mutex);
    if (!state->published || version->position > state->published->position ||
        version == state->latest) {
        old = state->published;
        state->published = tc_version_retain(version);
        state->lowest_generation = version->is_imported ? 0 : version->generation;
    }
    pthread_mutex_unlock(&state->mutex);
    tc_version_release(old);
}

static tc_status sync_and_publish(tc_wal_state *state, const tc_version *version, tc_error *err)
{
    TC_TRY(tc_wal_sync(&state->wal, version->position, err));
    publish(state, version);
    return TC_OK;
}

typedef struct {
    tc_applier applier;
    const tc_version *base;
    const char *path;
} replay;

/* Most looks find nothing, so the version is copied only at the first record. */
static tc_status replay_record(void *self, int64_t generation, const char *bytes, size_t length,
                               tc_error *err)
{
    replay *job = self;
    if (!job->applier.version)
        TC_TRY(tc_version_copy(job->base, &job->applier.version, err));
    job->applier.version->generation = generation;
    const tc_status status =
        tc_wal_visit_entries(bytes, length, tc_apply_entry, &job->applier, err);
    if (status != TC_OK)
        tc_error_wrap(err, "cannot load '%s'", job->path);
    return status;
}

/* Reads the rest of `log`, on top of the latest version unless the file is new. *out is NULL if
 * there was nothing to read. */
static tc_status read_log(tc_database *database, tc_log_file *log, bool is_new, tc_version **out,
                          tc_error *err)
{
    const tc_version *latest = database->state.latest;
    replay job = {{.fs = &database->fs, .manifests = database->manifests, .earlier = latest},
                  latest,
                  log->file.name};
    *out = NULL;
    if (is_new) {
        TC_TRY(tc_version_create(database->memory, &job.applier.version, err));
        job.applier.version->generation = job.applier.version->checkpoint = log->checkpoint;
    }
    const tc_log_reader reader = {database->memory, replay_record, .self = &job};
    const tc_status status = tc_log_file_read(log, reader, err);
    if (status == TC_OK)
        *out = job.applier.version;
    else
        tc_version_release(job.applier.version);
    return status;
}

/* Makes no change if it fails, or if the log is not of this format version; *is_old tells that. */
static tc_status advance(tc_database *database, tc_version **out, bool *is_old, tc_error *err)
{
    tc_wal *wal = &database->state.wal;
    tc_log_file log = wal->log;
    const bool is_new = tc_wal_is_replaced(wal);
    *out = NULL;
    if (is_new)
        TC_TRY(tc_log_file_open(&database->fs, wal->path, &log, err));
    if (log.file.fd < 0 && wal->log.file.fd >= 0)
        return tc_fail(err, TC_ERR_IO, "'%s' has been deleted", wal->path);
    *is_old = log.file.fd < 0 || log.format < TC_FORMAT_VERSION;
    const tc_status status = *is_old ? TC_OK : read_log(database, &log, is_new, out, err);
    if (status == TC_OK && !*is_old) {
        const uint64_t position = tc_wal_advance(wal, &log);
        if (*out)
            (*out)->position = position;
    } else if (is_new) {
        tc_file_close(&log.file);
    }
    return status;
}

/* Needs the apply mutex. Takes the version, which may be NULL. */
static void take_foreign(tc_wal_state *state, const tc_version *version)
{
    if (!version)
        return;
    tc_version_release(state->latest);
    state->latest = version;
    state->foreign_position = version->position;
}

/* Needs the apply mutex. */
static tc_status catch_up(tc_database *database, bool *is_old, tc_error *err)
{
    tc_version *next = NULL;
    *is_old = false;
    if (!database->is_temporary)
        TC_TRY(advance(database, &next, is_old, err));
    take_foreign(&database->state, next);
    return TC_OK;
}

tc_status tc_wal_state_reload(tc_database *database, const tc_context *context, tc_error *err)
{
    tc_wal_state *state = &database->state;
    tc_version *next;
    bool is_old;
    TC_TRY(advance(database, &next, &is_old, err));
    if (is_old)
        TC_TRY(tc_version1_refresh(database, context, &next, err));
    pthread_mutex_lock(&state->mutex);
    take_foreign(state, next);
    pthread_mutex_unlock(&state->mutex);
    return sync_and_publish(state, state->latest, err);
}

static tc_status wait_for_threads(tc_wal_state *state, const tc_context *context, tc_error *err)
{
    for (;;) {
        struct timespec time;
        clock_gettime(CLOCK_REALTIME, &time);
        time.tv_sec += (time.tv_nsec + PATIENCE_NANOS) / NANOS_PER_SECOND;
        time.tv_nsec = (time.tv_nsec + PATIENCE_NANOS) % NANOS_PER_SECOND;
        if (pthread_mutex_timedlock(&state->writer, &time) == 0)
            return TC_OK;
        TC_TRY(tc_context_check(context, err));
    }
}

/* Needs the WAL lock and the apply mutex. */
static tc_status catch_up_or_import(tc_database *database, const tc_context *context, tc_error *err)
{
    tc_version *imported = NULL;
    bool is_old;
    TC_TRY(catch_up(database, &is_old, err));
    if (is_old)
        TC_TRY(tc_version1_refresh(database, context, &imported, err));
    take_foreign(&database->state, imported);
    return TC_OK;
}

static tc_status lock(tc_database *database, const tc_context *context, tc_error *err)
{
    tc_wal_state *state = &database->state;
    TC_TRY(wait_for_threads(state, context, err));
    tc_status status = database->is_temporary ? TC_OK : tc_wal_lock(&state->wal, context, err);
    if (status == TC_OK) {
        pthread_mutex_lock(&state->mutex);
        status = catch_up_or_import(database, context, err);
        state->is_locked = status == TC_OK;
        pthread_mutex_unlock(&state->mutex);
    }
    if (status != TC_OK)
        tc_wal_state_unlock(database);
    return status;
}

/* The flag falls first: once the folder is unlocked, another process may commit. */
void tc_wal_state_unlock(tc_database *database)
{
    tc_wal_state *state = &database->state;
    pthread_mutex_lock(&state->mutex);
    state->is_locked = false;
    pthread_mutex_unlock(&state->mutex);
    if (!database->is_temporary)
        tc_wal_unlock(&state->wal);
    pthread_mutex_unlock(&state->writer);
}

tc_status tc_wal_state_lock(tc_database *database, const tc_context *context, tc_error *err)
{
    tc_wal_state *state = &database->state;
    TC_TRY(lock(database, context, err));
    if (!tc_database_is_writable(database) || database->is_temporary)
        return TC_OK;
    const tc_status status =
        state->latest->is_imported ? tc_version1_migrate(database, context, err) : TC_OK;
    if (status != TC_OK) {
        tc_wal_state_unlock(database);
        return status;
    }
    if (!state->has_tidied)
        tc_version1_tidy(database, context);
    state->has_tidied = true;
    return TC_OK;
}

tc_status tc_wal_state_read(tc_database *database, const tc_context *context, bool wants_latest,
                            const tc_version **out, tc_error *err)
{
    tc_wal_state *state = &database->state;
    *out = NULL;
    pthread_mutex_lock(&state->mutex);
    bool is_old = state->is_locked && state->latest->is_imported;
    tc_status status = state->is_locked ? TC_OK : catch_up(database, &is_old, err);
    const bool is_behind = !state->published || state->published->is_imported ||
                           state->published->position < state->foreign_position ||
                           (wants_latest && state->published != state->latest);
    if (status == TC_OK && !is_old)
        *out = tc_version_retain(is_behind ? state->latest : state->published);
    pthread_mutex_unlock(&state->mutex);
    TC_TRY(status);
    if (is_old) {
        TC_TRY(lock(database, context, err));
        *out = tc_version_retain(state->latest);
        tc_wal_state_unlock(database);
    }
    if ((is_old || is_behind) && (status = sync_and_publish(state, *out, err)) != TC_OK) {
        tc_version_release(*out);
        *out = NULL;
    }
    return status;
}

/* Until this commit is published, our readers get versions that still have what it drops. Another
 * process may read the record sooner, so the commit pins those versions meanwhile. */
static tc_status append(tc_database *database, tc_buffer *record, bool frees_space,
                        tc_version *next, tc_file *pin, tc_error *err)
{
    tc_wal_state *state = &database->state;
    if (database->is_temporary) {
        next->position++;
        return TC_OK;
    }
    if (!tc_database_is_writable(database))
        return tc_database_refuse_writing(database, err);
    if (next->garbage != state->latest->garbage)
        TC_TRY(
            tc_pin_take(database->pins_path, state->lowest_generation, next->generation, pin, err));
    return tc_wal_append(&state->wal, record, frees_space, &next->position, err);
}

tc_status tc_wal_state_append(tc_database *database, tc_buffer *record, bool frees_space,
                              tc_version *next, tc_file *pin, tc_error *err)
{
    tc_wal_state *state = &database->state;
    const tc_version *unused = next;
    const tc_status status = append(database, record, frees_space, next, pin, err);
    if (status == TC_OK) {
        pthread_mutex_lock(&state->mutex);
        unused = state->latest;
        state->latest = next;
        pthread_mutex_unlock(&state->mutex);
    }
    tc_version_release(unused);
    return status;
}

/* The loser waits until readers see the winner. Otherwise it could try again and lose again. */
static bool lost_to_a_commit(const tc_error *err)
{
    return err->sqlstate == TC_SQLSTATE_UNIQUE_VIOLATION ||
           err->sqlstate == TC_SQLSTATE_DUPLICATE_TABLE ||
           err->sqlstate == TC_SQLSTATE_SERIALIZATION_FAILURE;
}

tc_status tc_wal_state_finish(tc_database *database, tc_file *pin, tc_status status, tc_error *err)
{
    tc_wal_state *state = &database->state;
    const tc_version *version = tc_version_retain(state->latest);
    tc_wal_state_unlock(database);
    if (status == TC_OK && database->is_temporary)
        publish(state, version);
    else if (status == TC_OK)
        status = sync_and_publish(state, version, err);
    else if (!database->is_temporary && lost_to_a_commit(err))
        (void)sync_and_publish(state, version, &(tc_error){0});
    tc_file_close(pin);
    tc_version_release(version);
    return status;
}
