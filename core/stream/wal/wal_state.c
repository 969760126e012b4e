/* Locking the WAL state, and committing records.
 *
 * Joint commit. A statement may both load segments, which the catalog commits, and append a
 * record, as when a memtable is flushed or a load feeds a view. The two commit as one, in three
 * steps under the WAL lock. First the record is wrapped in a PREPARE entry with the write
 * transaction's id, appended and synced. Then the catalog commits, which decides the outcome.
 * Last a CONFIRM entry is appended, which needs no sync.
 *
 * If the writer fails or dies in between, the next to take the lock finds a PREPARE without an
 * outcome. It asks the catalog whether that id committed, and appends CONFIRM or CANCEL. */
#include "stream/wal/wal_state.h"

#include <time.h>

#include "base/os/clock.h"
#include "base/text/names.h"
#include "data/time/calendar.h"

#define PATIENCE_MICROS 50000
#define CHECKPOINT_RETRY_NANOS (60 * TC_NANOS_PER_SECOND)

tc_status tc_wal_state_open(const tc_context *context, const char *folder,
                            const char *const *addresses, size_t address_count, tc_wal_state **out,
                            tc_error *err)
{
    tc_memory *memory = context->memory;
    tc_wal_state *state = *out = tc_alloc(memory, 1, sizeof *state, err);
    if (!state)
        return TC_ERR_MEMORY;
    *state =
        (tc_wal_state){memory, .mutex = PTHREAD_MUTEX_INITIALIZER,
                       .queue = {PTHREAD_MUTEX_INITIALIZER, .is_full = PTHREAD_COND_INITIALIZER},
                       .pending.memory = memory};
    tc_status status = tc_wal_open(&state->wal, context->fs, folder, err);
    if (status == TC_OK)
        status = tc_publisher_open(memory, addresses, address_count, &state->publisher, err);
    if (status != TC_OK) {
        tc_wal_state_close(state);
        *out = NULL;
    }
    return status;
}

void tc_wal_state_close(tc_wal_state *state)
{
    if (!state)
        return;
    tc_publisher_close(state->publisher);
    tc_wal_state_reset(state);
    tc_wal_close(&state->wal);
    tc_free(state->definitions);
    tc_free(state);
}

struct timespec tc_deadline_after(int64_t micros)
{
    const int64_t time = tc_clock_wall() + micros;
    return (struct timespec){time / TC_MICROS_PER_SECOND, time % TC_MICROS_PER_SECOND * 1000};
}

static tc_status wait_for_threads(tc_wal_state *state, const tc_context *context, tc_error *err)
{
    for (;;) {
        const struct timespec time = tc_deadline_after(PATIENCE_MICROS);
        if (pthread_mutex_timedlock(&state->mutex, &time) == 0)
            return TC_OK;
        TC_TRY(tc_context_check(context, err));
    }
}

/* Asks the catalog whether the interrupted commit loaded its segments. They cannot have been
 * dropped since, because a drop takes the WAL lock first and so comes through here. */
static tc_status recover_joint_commit(tc_wal_state *state, const tc_context *context,
                                      tc_database *database, tc_error *err)
{
    uint64_t id;
    bool is_committed;
    memcpy(&id, state->pending.data, sizeof id);
    TC_TRY(tc_database_has_load(database, context, id, &is_committed, err));
    const tc_wal_entry_kind outcome = is_committed ? TC_WAL_CONFIRM : TC_WAL_CANCEL;
    return tc_wal_state_is_writable(state)
               ? tc_wal_state_commit_entry(state, outcome, "", NULL, 0, err)
               : tc_wal_state_resolve_pending(state, is_committed, err);
}

tc_status tc_wal_state_lock(tc_wal_state *state, const tc_context *context, tc_database *database,
                            tc_error *err)
{
    const tc_wal_reader reader = {state->memory, tc_wal_state_reset, tc_wal_state_apply, state};
    TC_TRY(wait_for_threads(state, context, err));
    state->holder = context;
    tc_status status = tc_wal_lock(&state->wal, context, err);
    if (status == TC_OK) {
        status = tc_wal_catch_up(&state->wal, state->is_stale, reader, err);
        state->is_stale = status != TC_OK;
    }
    if (status == TC_OK && state->pending.length > 0) {
        status = recover_joint_commit(state, context, database, err);
        state->is_stale = status != TC_OK;
    }
    if (status != TC_OK)
        tc_wal_state_unlock_no_sync(state);
    return status;
}

void tc_wal_state_unlock_no_sync(tc_wal_state *state)
{
    tc_wal_unlock(&state->wal);
    pthread_mutex_unlock(&state->mutex);
}

static tc_status checkpoint_if_due(tc_wal_state *state, tc_error *err)
{
    if (state->is_stale || !tc_wal_state_is_writable(state) ||
        !(state->has_shrunk || tc_wal_wants_checkpoint(&state->wal)) ||
        tc_clock_steady() < state->next_checkpoint)
        return TC_OK;
    const tc_status status =
        tc_wal_checkpoint(&state->wal, tc_wal_state_write_checkpoint, state, err);
    if (status == TC_OK)
        state->has_shrunk = false;
    else
        state->next_checkpoint = tc_clock_steady() + CHECKPOINT_RETRY_NANOS;
    return status;
}

/* The statement stands if the checkpoint fails. The notice comes after the unlock, since a slow
 * client may hold it up. */
tc_status tc_wal_state_unlock(tc_wal_state *state, tc_status status, tc_error *err)
{
    const tc_context *context = state->holder;
    tc_error failure;
    const bool has_failed = status == TC_OK && checkpoint_if_due(state, &failure) != TC_OK;
    const uint64_t position = state->wal.written;
    tc_wal_state_unlock_no_sync(state);
    if (has_failed)
        tc_context_notice(context, "a checkpoint failed, so the log keeps growing: %s",
                          failure.message);
    return status == TC_OK ? tc_wal_sync(&state->wal, position, err) : status;
}

static tc_live_definition *find(const tc_wal_state *state, const char *name, bool is_function)
{
    for (size_t i = 0; i < state->count; i++) {
        const Tercet__StreamDefinition *stored = state->definitions[i]->stored;
        if ((stored->kind == TC_LIVE_FUNCTION) == is_function && tc_names_match(stored->name, name))
            return state->definitions[i];
    }
    return NULL;
}

tc_live_definition *tc_wal_state_find(const tc_wal_state *state, const char *name)
{
    return find(state, name, false);
}

tc_live_definition *tc_wal_state_find_function(const tc_wal_state *state, const char *name)
{
    return find(state, name, true);
}

tc_memtable *tc_wal_state_find_memtable(const tc_wal_state *state, const char *name)
{
    tc_memtable *memtable = state->memtables;
    while (memtable && !tc_names_match(memtable->definition.name, name))
        memtable = memtable->next;
    return memtable;
}

tc_live_definition *tc_wal_state_find_reader(const tc_wal_state *state, const char *name)
{
    for (size_t i = 0; i < state->count; i++) {
        const char *source = state->definitions[i]->stored->source;
        if (source && state->definitions[i]->is_active && tc_names_match(source, name))
            return state->definitions[i];
    }
    return NULL;
}

void tc_wal_state_list(const tc_wal_state *state, void (*offer)(void *to, const char *name),
                       void *to)
{
    for (size_t i = 0; i < state->count; i++)
        if (state->definitions[i]->stored->kind != TC_LIVE_FUNCTION)
            offer(to, state->definitions[i]->stored->name);
}

static tc_status check_record(const tc_wal_state *state, const tc_buffer *record, tc_error *err)
{
    return state->is_stale ? tc_fail(err, TC_ERR_IO, "an earlier write to the log failed")
                           : tc_buffer_check(record, err);
}

/* Apply in memory before appending to the WAL. If applying fails, the WAL is unchanged and memory
 * can be rebuilt from it. */
tc_status tc_wal_state_commit(tc_wal_state *state, tc_buffer *record, tc_error *err)
{
    size_t length;
    TC_TRY(check_record(state, record, err));
    if (tc_wal_record_is_empty(record))
        return TC_OK;
    const char *content = tc_wal_record_content(record, &length);
    tc_status status = tc_wal_state_apply(state, content, length, err);
    if (status == TC_OK)
        status = tc_wal_append(&state->wal, record, err);
    state->is_stale |= status != TC_OK;
    return status;
}

static tc_status prepare(tc_wal_state *state, const tc_buffer *record, uint64_t id,
                         tc_buffer *wrapped, tc_error *err)
{
    size_t length;
    const char *content = tc_wal_record_content(record, &length);
    tc_wal_record_start(wrapped);
    const size_t begun = tc_wal_entry_begin(wrapped, TC_WAL_PREPARE, "");
    tc_buffer_append(wrapped, &id, sizeof id);
    tc_buffer_append(wrapped, content, length);
    tc_wal_entry_end(wrapped, begun);
    TC_TRY(tc_wal_state_apply(state, content, length, err));
    TC_TRY(tc_wal_append(&state->wal, wrapped, err));
    return tc_wal_sync(&state->wal, state->wal.written, err);
}

/* The catalog's commit decides the outcome. After any failure the state is marked stale, so the
 * next lock replays the WAL and recovers. */
tc_status tc_wal_state_commit_jointly(tc_wal_state *state, tc_buffer *record, tc_write_txn *txn,
                                      tc_error *err)
{
    TC_TRY(check_record(state, record, err));
    if (tc_wal_record_is_empty(record))
        return tc_write_txn_commit(txn, err);
    if (tc_write_txn_rows(txn) == 0) {
        TC_TRY(tc_write_txn_commit(txn, err));
        return tc_wal_state_commit(state, record, err);
    }
    tc_buffer own = {.memory = record->memory};
    tc_status status = prepare(state, record, tc_write_txn_id(txn), &own, err);
    if (status == TC_OK)
        status = tc_write_txn_commit(txn, err);
    tc_error ignored;
    tc_wal_record_start(&own);
    tc_wal_entry_add(&own, TC_WAL_CONFIRM, "", NULL, 0);
    state->is_stale |= status != TC_OK || tc_wal_append(&state->wal, &own, &ignored) != TC_OK;
    tc_buffer_release(&own);
    return status;
}

tc_status tc_wal_state_commit_entry(tc_wal_state *state, tc_wal_entry_kind kind, const char *name,
                                    const void *bytes, size_t length, tc_error *err)
{
    tc_buffer record = {.memory = state->memory};
    tc_wal_record_start(&record);
    tc_wal_entry_add(&record, kind, name, bytes, length);
    const tc_status status = tc_wal_state_commit(state, &record, err);
    tc_buffer_release(&record);
    return status;
}
