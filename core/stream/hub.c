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
#include "stream/hub.h"

#include <time.h>

#include "base/clock.h"
#include "base/names.h"
#include "data/calendar.h"

#define PATIENCE_MICROS 50000
#define CHECKPOINT_RETRY_NANOS (60 * TC_NANOS_PER_SECOND)

tc_status tc_hub_open(const tc_context *context, const char *folder, const char *const *addresses,
                      size_t address_count, tc_hub **out, tc_error *err)
{
    tc_memory *memory = context->memory;
    tc_hub *hub = *out = tc_alloc(memory, 1, sizeof *hub, err);
    if (!hub)
        return TC_ERR_MEMORY;
    *hub = (tc_hub){memory, .mutex = PTHREAD_MUTEX_INITIALIZER,
                    .queue = {PTHREAD_MUTEX_INITIALIZER, .is_full = PTHREAD_COND_INITIALIZER},
                    .pending.memory = memory};
    tc_status status = tc_log_open(&hub->log, context->fs, folder, err);
    if (status == TC_OK)
        status = tc_publisher_open(memory, addresses, address_count, &hub->publisher, err);
    if (status != TC_OK) {
        tc_hub_close(hub);
        *out = NULL;
    }
    return status;
}

void tc_hub_close(tc_hub *hub)
{
    if (!hub)
        return;
    tc_publisher_close(hub->publisher);
    tc_hub_reset(hub);
    tc_log_close(&hub->log);
    tc_free(hub->definitions);
    tc_free(hub);
}

struct timespec tc_hub_time_after(int64_t micros)
{
    const int64_t time = tc_clock_wall() + micros;
    return (struct timespec){time / TC_MICROS_PER_SECOND, time % TC_MICROS_PER_SECOND * 1000};
}

static tc_status wait_for_threads(tc_hub *hub, const tc_context *context, tc_error *err)
{
    for (;;) {
        const struct timespec time = tc_hub_time_after(PATIENCE_MICROS);
        if (pthread_mutex_timedlock(&hub->mutex, &time) == 0)
            return TC_OK;
        TC_TRY(tc_context_check(context, err));
    }
}

/* Asks the catalog whether the interrupted commit loaded its segments. They cannot have been
 * dropped since, because a drop takes the WAL lock first and so comes through here. */
static tc_status settle(tc_hub *hub, const tc_context *context, tc_database *database,
                        tc_error *err)
{
    uint64_t id;
    bool is_committed;
    memcpy(&id, hub->pending.data, sizeof id);
    TC_TRY(tc_database_has_load(database, context, id, &is_committed, err));
    const tc_record_step outcome = is_committed ? TC_STEP_CONFIRM : TC_STEP_CANCEL;
    return tc_hub_is_writable(hub) ? tc_hub_commit_step(hub, outcome, "", NULL, 0, err)
                                   : tc_hub_decide(hub, is_committed, err);
}

tc_status tc_hub_enter(tc_hub *hub, const tc_context *context, tc_database *database, tc_error *err)
{
    const tc_log_reader reader = {hub->memory, tc_hub_reset, tc_hub_apply, hub};
    TC_TRY(wait_for_threads(hub, context, err));
    hub->entrant = context;
    tc_status status = tc_log_lock(&hub->log, context, err);
    if (status == TC_OK) {
        status = tc_log_catch_up(&hub->log, hub->is_stale, reader, err);
        hub->is_stale = status != TC_OK;
    }
    if (status == TC_OK && hub->pending.length > 0) {
        status = settle(hub, context, database, err);
        hub->is_stale = status != TC_OK;
    }
    if (status != TC_OK)
        tc_hub_leave_at_once(hub);
    return status;
}

void tc_hub_leave_at_once(tc_hub *hub)
{
    tc_log_unlock(&hub->log);
    pthread_mutex_unlock(&hub->mutex);
}

static tc_status checkpoint_if_due(tc_hub *hub, tc_error *err)
{
    if (hub->is_stale || !tc_hub_is_writable(hub) ||
        !(hub->has_shrunk || tc_log_wants_checkpoint(&hub->log)) ||
        tc_clock_steady() < hub->next_checkpoint)
        return TC_OK;
    const tc_status status = tc_log_checkpoint(&hub->log, tc_hub_write_checkpoint, hub, err);
    if (status == TC_OK)
        hub->has_shrunk = false;
    else
        hub->next_checkpoint = tc_clock_steady() + CHECKPOINT_RETRY_NANOS;
    return status;
}

/* The statement stands if the checkpoint fails. The notice comes after the unlock, since a slow
 * client may hold it up. */
tc_status tc_hub_leave(tc_hub *hub, tc_status status, tc_error *err)
{
    const tc_context *context = hub->entrant;
    tc_error failure;
    const bool has_failed = status == TC_OK && checkpoint_if_due(hub, &failure) != TC_OK;
    const uint64_t position = hub->log.written;
    tc_hub_leave_at_once(hub);
    if (has_failed)
        tc_context_notice(context, "a checkpoint failed, so the log keeps growing: %s",
                          failure.message);
    return status == TC_OK ? tc_log_sync(&hub->log, position, err) : status;
}

static tc_live_definition *find(const tc_hub *hub, const char *name, bool is_function)
{
    for (size_t i = 0; i < hub->count; i++) {
        const Tercet__StreamDefinition *stored = hub->definitions[i]->stored;
        if ((stored->kind == TC_LIVE_FUNCTION) == is_function && tc_names_match(stored->name, name))
            return hub->definitions[i];
    }
    return NULL;
}

tc_live_definition *tc_hub_find(const tc_hub *hub, const char *name)
{
    return find(hub, name, false);
}

tc_live_definition *tc_hub_find_function(const tc_hub *hub, const char *name)
{
    return find(hub, name, true);
}

tc_backlog *tc_hub_find_backlog(const tc_hub *hub, const char *name)
{
    tc_backlog *backlog = hub->backlogs;
    while (backlog && !tc_names_match(backlog->definition.name, name))
        backlog = backlog->next;
    return backlog;
}

tc_live_definition *tc_hub_find_reader(const tc_hub *hub, const char *name)
{
    for (size_t i = 0; i < hub->count; i++) {
        const char *source = hub->definitions[i]->stored->source;
        if (source && hub->definitions[i]->is_active && tc_names_match(source, name))
            return hub->definitions[i];
    }
    return NULL;
}

void tc_hub_list(const tc_hub *hub, void (*offer)(void *to, const char *name), void *to)
{
    for (size_t i = 0; i < hub->count; i++)
        if (hub->definitions[i]->stored->kind != TC_LIVE_FUNCTION)
            offer(to, hub->definitions[i]->stored->name);
}

static tc_status check_record(const tc_hub *hub, const tc_text *record, tc_error *err)
{
    return hub->is_stale ? tc_fail(err, TC_ERR_IO, "an earlier write to the log failed")
                         : tc_text_check(record, err);
}

/* Apply in memory before appending to the WAL. If applying fails, the WAL is unchanged and memory
 * can be rebuilt from it. */
tc_status tc_hub_commit(tc_hub *hub, tc_text *record, tc_error *err)
{
    size_t length;
    TC_TRY(check_record(hub, record, err));
    if (tc_record_is_empty(record))
        return TC_OK;
    const char *content = tc_record_content(record, &length);
    tc_status status = tc_hub_apply(hub, content, length, err);
    if (status == TC_OK)
        status = tc_log_append(&hub->log, record, err);
    hub->is_stale |= status != TC_OK;
    return status;
}

static tc_status prepare(tc_hub *hub, const tc_text *record, uint64_t id, tc_text *wrapped,
                         tc_error *err)
{
    size_t length;
    const char *content = tc_record_content(record, &length);
    tc_record_start(wrapped);
    const size_t begun = tc_step_begin(wrapped, TC_STEP_PREPARE, "");
    tc_text_append(wrapped, &id, sizeof id);
    tc_text_append(wrapped, content, length);
    tc_step_end(wrapped, begun);
    TC_TRY(tc_hub_apply(hub, content, length, err));
    TC_TRY(tc_log_append(&hub->log, wrapped, err));
    return tc_log_sync(&hub->log, hub->log.written, err);
}

/* The catalog's commit decides the outcome. After any failure the state is marked stale, so the
 * next lock replays the WAL and recovers. */
tc_status tc_hub_commit_with(tc_hub *hub, tc_text *record, tc_change *change, tc_error *err)
{
    TC_TRY(check_record(hub, record, err));
    if (tc_record_is_empty(record))
        return tc_change_commit(change, err);
    if (tc_change_rows(change) == 0) {
        TC_TRY(tc_change_commit(change, err));
        return tc_hub_commit(hub, record, err);
    }
    tc_text own = {.memory = record->memory};
    tc_status status = prepare(hub, record, tc_change_id(change), &own, err);
    if (status == TC_OK)
        status = tc_change_commit(change, err);
    tc_error ignored;
    tc_record_start(&own);
    tc_step_add(&own, TC_STEP_CONFIRM, "", NULL, 0);
    hub->is_stale |= status != TC_OK || tc_log_append(&hub->log, &own, &ignored) != TC_OK;
    tc_text_release(&own);
    return status;
}

tc_status tc_hub_commit_step(tc_hub *hub, tc_record_step kind, const char *name, const void *bytes,
                             size_t length, tc_error *err)
{
    tc_text record = {.memory = hub->memory};
    tc_record_start(&record);
    tc_step_add(&record, kind, name, bytes, length);
    const tc_status status = tc_hub_commit(hub, &record, err);
    tc_text_release(&record);
    return status;
}
