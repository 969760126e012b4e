/* Group commit. Each small insert joins a queue, and the first to arrive becomes the leader. The
 * leader takes the WAL lock and then the whole queue, propagates all its rows together, appends
 * one record, unlocks and syncs. Then it wakes the group, and makes the first of those who have
 * queued meanwhile the next leader. So concurrent clients share one run of the views and one
 * sync.
 *
 * No writer returns success before that sync. If the group fails, each member tries again alone,
 * so one bad insert fails only its own statement. Large inserts, several insertions at once, and
 * those with a write transaction bypass the queue. */
#include "stream/wal/group_commit.h"

#include <semaphore.h>

#include "base/os/clock.h"
#include "base/text/names.h"
#include "stream/propagation.h"
#include "stream/views/expiry.h"
#include "stream/wal/memtable.h"

#define PATIENCE_MICROS 50000
#define LONGEST_GATHERING_MICROS 2000

typedef enum {
    LEADING, /* its thread commits all that wait */
    COMMITTED,
    ALONE, /* its group failed, perhaps through another's fault */
} outcome;

/* On the stack of its thread. The queue's mutex guards it while it waits there. */
typedef struct tc_small_insert {
    tc_insertion insertion;
    struct tc_small_insert *next;
    outcome state;
    sem_t woken;   /* posted once, when it is to lead or is done */
    bool is_added; /* to the propagation; only the leader uses it */
} small_insert;

typedef struct {
    const tc_insertion *insertions;
    size_t count;
    tc_write_txn *txn;
    small_insert *group;
    bool takes_queue, has_committed;
} work;

/* A write transaction on a table flushes the memtables first. The older rows must precede those
 * that it loads, and must not survive if it drops the table. */
static bool must_flush_memtables(const tc_wal_state *wal_state, const tc_write_txn *txn)
{
    bool must = tc_memtables_need_flush(wal_state);
    for (const tc_memtable *at = wal_state->memtables; txn && at; at = at->next)
        must |= tc_write_txn_effects(txn, at->definition.name) != 0;
    return must;
}

static bool have_same_names(const tc_schema *a, const tc_schema *b, size_t count)
{
    bool is_same = a->count >= count && b->count >= count;
    for (size_t i = 0; is_same && i < count; i++)
        is_same = strcmp(a->fields[i].name, b->fields[i].name) == 0;
    return is_same;
}

/* The rows were arranged for the target's columns before the lock was taken, so check that the
 * target still has those columns. */
static tc_status insert(tc_propagation *propagation, const char *name, tc_spool *rows)
{
    const tc_schema *columns;
    bool is_stream;
    TC_TRY(tc_propagation_find_target(propagation, name, &columns, &is_stream));
    return columns && have_same_names(tc_spool_schema(rows), columns, columns->count)
               ? tc_propagation_insert(propagation, name, rows)
               : tc_fail_dropped(name, propagation->binding.err);
}

static bool are_alike(const tc_insertion *a, const tc_insertion *b)
{
    const tc_schema *own = tc_spool_schema(a->rows), *other = tc_spool_schema(b->rows);
    return tc_names_match(a->name, b->name) && tc_schema_has_types(own, other) &&
           have_same_names(own, other, own->count);
}

/* Adds the first insert, and the later ones like it, as one batch. */
static tc_status insert_alike(tc_propagation *propagation, small_insert *first)
{
    tc_bind_context *binding = &propagation->binding;
    const tc_schema *schema = tc_spool_schema(first->insertion.rows);
    tc_builder all;
    tc_spool *rows = tc_bind_context_spool(binding, tc_bind_context_schema(binding, schema, false));
    if (!rows)
        return TC_ERR_MEMORY;
    tc_status status = tc_builder_init(&all, binding->context.memory, schema, binding->err);
    for (small_insert *at = first; status == TC_OK && at; at = at->next) {
        if (at->is_added || !are_alike(&first->insertion, &at->insertion))
            continue;
        at->is_added = true;
        status = tc_spool_copy(at->insertion.rows, &all, binding->err);
    }
    if (status == TC_OK)
        status = tc_spool_append(rows, 0, &all.batch, binding->err);
    tc_builder_release(&all);
    tc_spool_seal(rows);
    return status == TC_OK ? insert(propagation, first->insertion.name, rows) : status;
}

static small_insert *take_queue(tc_wal_state *wal_state)
{
    pthread_mutex_lock(&wal_state->queue.mutex);
    small_insert *group = wal_state->queue.first;
    wal_state->queue.first = NULL;
    pthread_mutex_unlock(&wal_state->queue.mutex);
    return group;
}

static tc_status commit_locked(tc_propagation *propagation, tc_context *context, work *job)
{
    tc_bind_context *binding = &propagation->binding;
    if (must_flush_memtables(binding->wal_state, job->txn))
        TC_TRY(tc_memtables_flush(binding->wal_state, context, binding->database, binding->err));
    if (job->takes_queue)
        job->group = take_queue(binding->wal_state);
    for (small_insert *at = job->group; at; at = at->next)
        if (!at->is_added)
            TC_TRY(insert_alike(propagation, at));
    for (size_t i = 0; i < job->count; i++)
        TC_TRY(insert(propagation, job->insertions[i].name, job->insertions[i].rows));
    TC_TRY(tc_propagation_commit(propagation, job->txn));
    job->has_committed = true;
    return TC_OK;
}

static tc_status commit(tc_wal_state *wal_state, tc_context *context, tc_database *database,
                        work *job, tc_error *err)
{
    tc_propagation propagation;
    TC_TRY(tc_wal_state_lock_and_expire(wal_state, context, database, err));
    tc_propagation_begin(&propagation, wal_state, database, context, err);
    const tc_status status =
        tc_wal_state_unlock(wal_state, commit_locked(&propagation, context, job), err);
    tc_propagation_end(&propagation, status);
    return status;
}

/* Needs the queue's mutex. Returns the link to `wanted`, or the last link if it is not queued. */
static small_insert **find_link(tc_wal_state *wal_state, const small_insert *wanted)
{
    small_insert **link = &wal_state->queue.first;
    while (*link && *link != wanted)
        link = &(*link)->next;
    return link;
}

/* The insert may be gone as soon as it is woken. */
static void wake(small_insert *insert, outcome state)
{
    insert->state = state;
    sem_post(&insert->woken);
}

/* False if a leader has taken the insert, or it has become the leader. */
static bool leave_queue(tc_wal_state *wal_state, small_insert *own)
{
    pthread_mutex_lock(&wal_state->queue.mutex);
    small_insert **link = find_link(wal_state, own);
    const bool can_leave = *link && wal_state->queue.leader != own;
    if (can_leave)
        *link = own->next;
    pthread_mutex_unlock(&wal_state->queue.mutex);
    return can_leave;
}

static tc_status await_turn(tc_wal_state *wal_state, const tc_context *context, small_insert *own,
                            tc_error *err)
{
    for (;;) {
        const struct timespec until = tc_deadline_after(PATIENCE_MICROS);
        if (sem_timedwait(&own->woken, &until) == 0)
            return TC_OK;
        if (tc_context_check(context, err) != TC_OK && leave_queue(wal_state, own))
            return err->status;
    }
}

static size_t count_inserts(const small_insert *first)
{
    size_t count = 0;
    for (; first; first = first->next)
        count++;
    return count;
}

/* The writers that were just answered are likely to be back at once. Without this wait they would
 * form a second group, and each statement would last two syncs. A lone writer never waits. */
static void await_group(tc_wal_state *wal_state)
{
    pthread_mutex_lock(&wal_state->queue.mutex);
    const struct timespec until = tc_deadline_after(
        TC_MIN(wal_state->queue.last_commit_nanos / 2000, LONGEST_GATHERING_MICROS));
    while (count_inserts(wal_state->queue.first) < wal_state->queue.expected &&
           pthread_cond_timedwait(&wal_state->queue.is_full, &wal_state->queue.mutex, &until) == 0)
        continue;
    pthread_mutex_unlock(&wal_state->queue.mutex);
}

/* Commits the queue as one group; the next group forms until this one is durable. A retry after a
 * failed sync cannot duplicate rows, because the WAL then refuses all appends. */
static tc_status lead(tc_wal_state *wal_state, tc_context *context, tc_database *database,
                      small_insert *own, tc_error *err)
{
    work job = {.takes_queue = true};
    await_group(wal_state);
    const int64_t start = tc_clock_steady();
    const tc_status status = commit(wal_state, context, database, &job, err);
    const bool is_final = status == TC_OK || job.has_committed || !job.group || !job.group->next;
    pthread_mutex_lock(&wal_state->queue.mutex);
    if (!job.group)
        *find_link(wal_state, own) = own->next;
    wal_state->queue.last_commit_nanos = tc_clock_steady() - start;
    wal_state->queue.expected = count_inserts(job.group) + count_inserts(wal_state->queue.first);
    small_insert *successor = wal_state->queue.leader = wal_state->queue.first;
    pthread_mutex_unlock(&wal_state->queue.mutex);
    if (successor)
        wake(successor, LEADING);
    for (small_insert *at = job.group, *next; at; at = next) {
        next = at->next;
        wake(at, status == TC_OK ? COMMITTED : ALONE);
    }
    own->state = is_final ? COMMITTED : ALONE;
    return is_final ? status : TC_OK;
}

tc_status tc_group_commit(tc_wal_state *wal_state, tc_context *context, tc_database *database,
                          const tc_insertion *insertions, size_t count, tc_write_txn *txn,
                          tc_error *err)
{
    work alone = {insertions, count, .txn = txn};
    if (txn || count != 1 || tc_spool_rows(insertions->rows) > TC_MOST_LOGGED_ROWS)
        return commit(wal_state, context, database, &alone, err);
    small_insert own = {*insertions, .state = LEADING};
    sem_init(&own.woken, 0, 0);
    pthread_mutex_lock(&wal_state->queue.mutex);
    *find_link(wal_state, NULL) = &own;
    const bool must_wait = wal_state->queue.leader != NULL;
    if (!must_wait)
        wal_state->queue.leader = &own;
    const bool fills = count_inserts(wal_state->queue.first) == wal_state->queue.expected;
    pthread_mutex_unlock(&wal_state->queue.mutex);
    if (fills)
        pthread_cond_signal(&wal_state->queue.is_full);
    tc_status status = must_wait ? await_turn(wal_state, context, &own, err) : TC_OK;
    if (status == TC_OK && own.state == LEADING)
        status = lead(wal_state, context, database, &own, err);
    sem_destroy(&own.woken);
    return status == TC_OK && own.state == ALONE ? commit(wal_state, context, database, &alone, err)
                                                 : status;
}
