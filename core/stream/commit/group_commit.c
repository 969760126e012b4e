/* Group commit. Each small insert joins a queue, and the first to arrive becomes the leader. The
 * leader takes the WAL lock and then the whole queue, propagates all its rows together, appends
 * one record, unlocks and syncs. Then it wakes the group, and makes the first of those who have
 * queued meanwhile the next leader. So concurrent clients share one run of the views and one
 * sync.
 *
 * No writer returns success before that sync. If the group fails, each member tries again alone,
 * so one bad insert fails only its own statement. Large inserts, several insertions at once, and
 * those with a write transaction bypass the queue. */
#include <semaphore.h>

#include "base/os/clock.h"
#include "base/text/names.h"
#include "stream/commit/propagation.h"
#include "stream/views/expiry.h"

#define PATIENCE_NANOS 50000000
#define MOST_QUEUED_ROWS 8192
/* Copying more into a group costs more than a commit of its own. */
#define MOST_QUEUED_BYTES ((size_t)512 << 10)
#define LONGEST_GATHERING_NANOS 2000000

typedef enum {
    LEADING, /* its thread commits all that wait */
    COMMITTED,
    FAILED, /* its record was appended, but may not be durable */
    ALONE,  /* its group failed, perhaps through another's fault */
} outcome;

/* On the stack of its thread. The queue's mutex guards it while it waits there. */
typedef struct tc_small_insert {
    tc_insertion insertion;
    struct tc_small_insert *next;
    outcome state;
    tc_error *err; /* set by the leader, with FAILED */
    sem_t woken;   /* posted once, when it is to lead or is done */
    bool is_added; /* to the propagation; only the leader uses it */
} small_insert;

typedef struct {
    const tc_insertion *insertions;
    size_t count;
    small_insert *group;
    bool takes_queue;
} work;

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
    TC_TRY(tc_bind_context_target(&propagation->binding, name, &columns, &is_stream));
    const tc_schema *given = tc_spool_schema(rows);
    return columns && have_same_names(given, columns, TC_MIN(given->count, columns->count))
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
    if (!first->next)
        return insert(propagation, first->insertion.name, first->insertion.rows);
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

static small_insert *take_queue(tc_streams *streams)
{
    pthread_mutex_lock(&streams->queue.mutex);
    small_insert *group = streams->queue.first;
    streams->queue.first = NULL;
    pthread_mutex_unlock(&streams->queue.mutex);
    return group;
}

static tc_status insert_all(void *self, tc_propagation *propagation)
{
    work *job = self;
    if (job->takes_queue)
        job->group = take_queue(propagation->binding.streams);
    for (small_insert *at = job->group; at; at = at->next)
        if (!at->is_added)
            TC_TRY(insert_alike(propagation, at));
    for (size_t i = 0; i < job->count; i++)
        TC_TRY(insert(propagation, job->insertions[i].name, job->insertions[i].rows));
    return TC_OK;
}

/* Needs the queue's mutex. Returns the link to `wanted`, or the last link if it is not queued. */
static small_insert **find_link(tc_streams *streams, const small_insert *wanted)
{
    small_insert **link = &streams->queue.first;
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
static bool leave_queue(tc_streams *streams, small_insert *own)
{
    pthread_mutex_lock(&streams->queue.mutex);
    small_insert **link = find_link(streams, own);
    const bool can_leave = *link && streams->queue.leader != own;
    if (can_leave)
        *link = own->next;
    pthread_mutex_unlock(&streams->queue.mutex);
    return can_leave;
}

static tc_status await_turn(tc_streams *streams, const tc_context *context, small_insert *own,
                            tc_error *err)
{
    for (;;) {
        const struct timespec until = tc_clock_deadline(PATIENCE_NANOS);
        if (sem_timedwait(&own->woken, &until) == 0)
            return TC_OK;
        if (tc_context_check(context, err) != TC_OK && leave_queue(streams, own))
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
static void await_group(tc_streams *streams)
{
    pthread_mutex_lock(&streams->queue.mutex);
    const struct timespec until =
        tc_clock_deadline(TC_MIN(streams->queue.last_commit_nanos / 2, LONGEST_GATHERING_NANOS));
    while (count_inserts(streams->queue.first) < streams->queue.expected &&
           pthread_cond_timedwait(&streams->queue.is_full, &streams->queue.mutex, &until) == 0)
        continue;
    pthread_mutex_unlock(&streams->queue.mutex);
}

/* Commits the queue as one group; the next group forms until this one is durable. Nobody tries
 * again once the record is appended, since that could count the rows twice. */
static tc_status lead(tc_streams *streams, tc_context *context, small_insert *own, tc_error *err)
{
    work job = {.takes_queue = true};
    tc_commit_job commit = {insert_all, .self = &job};
    await_group(streams);
    const int64_t start = tc_clock_steady();
    const tc_status status = tc_propagate(streams, context, &commit, err);
    const bool is_final = status == TC_OK || commit.is_appended || !job.group || !job.group->next;
    pthread_mutex_lock(&streams->queue.mutex);
    if (!job.group)
        *find_link(streams, own) = own->next;
    streams->queue.last_commit_nanos = tc_clock_steady() - start;
    streams->queue.expected = count_inserts(job.group) + count_inserts(streams->queue.first);
    small_insert *successor = streams->queue.leader = streams->queue.first;
    pthread_mutex_unlock(&streams->queue.mutex);
    if (successor)
        wake(successor, LEADING);
    for (small_insert *at = job.group, *next; at; at = next) {
        next = at->next;
        if (at == own)
            continue;
        if (status != TC_OK && is_final)
            *at->err = *err;
        wake(at, status == TC_OK ? COMMITTED : is_final ? FAILED : ALONE);
    }
    own->state = is_final ? COMMITTED : ALONE;
    return is_final ? status : TC_OK;
}

static bool is_small(const tc_spool *rows)
{
    const uint64_t count = tc_spool_rows(rows);
    return count <= MOST_QUEUED_ROWS &&
           count * tc_schema_row_bytes(tc_spool_schema(rows)) <= MOST_QUEUED_BYTES;
}

tc_status tc_group_commit(tc_streams *streams, tc_context *context, const tc_insertion *insertions,
                          size_t count, tc_write_txn *txn, tc_error *err)
{
    tc_commit_job alone = {insert_all, &(work){insertions, .count = count}, .txn = txn};
    if (!streams->has_maintenance)
        TC_TRY(tc_views_expire_before(streams, context, insertions, count, txn, err));
    if (txn || count != 1 || !is_small(insertions->rows))
        return tc_propagate(streams, context, &alone, err);
    small_insert own = {*insertions, .state = LEADING, .err = err};
    sem_init(&own.woken, 0, 0);
    pthread_mutex_lock(&streams->queue.mutex);
    *find_link(streams, NULL) = &own;
    const bool must_wait = streams->queue.leader != NULL;
    if (!must_wait)
        streams->queue.leader = &own;
    const bool fills = count_inserts(streams->queue.first) == streams->queue.expected;
    pthread_mutex_unlock(&streams->queue.mutex);
    if (fills)
        pthread_cond_signal(&streams->queue.is_full);
    tc_status status = must_wait ? await_turn(streams, context, &own, err) : TC_OK;
    if (status == TC_OK && own.state == LEADING)
        status = lead(streams, context, &own, err);
    sem_destroy(&own.woken);
    if (status != TC_OK || own.state == COMMITTED)
        return status;
    return own.state == FAILED ? err->status : tc_propagate(streams, context, &alone, err);
}
