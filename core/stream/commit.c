/* Group commit. Each small insert joins a queue, and the first to arrive becomes the leader. The
 * leader takes the WAL lock and then the whole queue, propagates all its rows together, appends
 * one record, unlocks and syncs. Then it wakes the group, and makes the first of those who have
 * queued meanwhile the next leader. So concurrent clients share one run of the views and one
 * sync.
 *
 * No writer returns success before that sync. If the group fails, each member tries again alone,
 * so one bad insert fails only its own statement. Large inserts, several insertions at once, and
 * those with a write transaction bypass the queue. */
#include "stream/commit.h"

#include <semaphore.h>

#include "base/clock.h"
#include "base/names.h"
#include "stream/backlog.h"
#include "stream/expiry.h"
#include "stream/flow.h"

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
    tc_change *change;
    small_insert *group;
    bool takes_queue, has_committed;
} work;

/* A write transaction on a table flushes the memtables first. The older rows must precede those
 * that it loads, and must not survive if it drops the table. */
static bool must_move_backlogs(const tc_hub *hub, const tc_change *change)
{
    bool must = tc_backlogs_are_due(hub);
    for (const tc_backlog *at = hub->backlogs; change && at; at = at->next)
        must |= tc_change_effects(change, at->definition.name) != 0;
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
static tc_status insert(tc_flow *flow, const char *name, tc_spool *rows)
{
    const tc_schema *columns;
    bool is_stream;
    TC_TRY(tc_flow_find_target(flow, name, &columns, &is_stream));
    return columns && have_same_names(tc_spool_schema(rows), columns, columns->count)
               ? tc_flow_insert(flow, name, rows)
               : tc_fail_dropped(name, flow->scene.err);
}

static bool are_alike(const tc_insertion *a, const tc_insertion *b)
{
    const tc_schema *own = tc_spool_schema(a->rows), *other = tc_spool_schema(b->rows);
    return tc_names_match(a->name, b->name) && tc_schema_has_types(own, other) &&
           have_same_names(own, other, own->count);
}

/* Adds the first insert, and the later ones like it, as one batch. */
static tc_status insert_alike(tc_flow *flow, small_insert *first)
{
    tc_scene *scene = &flow->scene;
    const tc_schema *schema = tc_spool_schema(first->insertion.rows);
    tc_builder all;
    tc_spool *rows = tc_scene_spool(scene, tc_scene_schema(scene, schema, false));
    if (!rows)
        return TC_ERR_MEMORY;
    tc_status status = tc_builder_init(&all, scene->context.memory, schema, scene->err);
    for (small_insert *at = first; status == TC_OK && at; at = at->next) {
        if (at->is_added || !are_alike(&first->insertion, &at->insertion))
            continue;
        at->is_added = true;
        status = tc_spool_copy(at->insertion.rows, &all, scene->err);
    }
    if (status == TC_OK)
        status = tc_spool_append(rows, 0, &all.batch, scene->err);
    tc_builder_release(&all);
    tc_spool_seal(rows);
    return status == TC_OK ? insert(flow, first->insertion.name, rows) : status;
}

static small_insert *take_queue(tc_hub *hub)
{
    pthread_mutex_lock(&hub->queue.mutex);
    small_insert *group = hub->queue.first;
    hub->queue.first = NULL;
    pthread_mutex_unlock(&hub->queue.mutex);
    return group;
}

static tc_status commit_inside(tc_flow *flow, tc_context *context, work *job)
{
    tc_scene *scene = &flow->scene;
    if (must_move_backlogs(scene->hub, job->change))
        TC_TRY(tc_backlogs_move(scene->hub, context, scene->database, scene->err));
    if (job->takes_queue)
        job->group = take_queue(scene->hub);
    for (small_insert *at = job->group; at; at = at->next)
        if (!at->is_added)
            TC_TRY(insert_alike(flow, at));
    for (size_t i = 0; i < job->count; i++)
        TC_TRY(insert(flow, job->insertions[i].name, job->insertions[i].rows));
    TC_TRY(tc_flow_commit(flow, job->change));
    job->has_committed = true;
    return TC_OK;
}

static tc_status commit(tc_hub *hub, tc_context *context, tc_database *database, work *job,
                        tc_error *err)
{
    tc_flow flow;
    TC_TRY(tc_hub_enter_and_expire(hub, context, database, err));
    tc_flow_begin(&flow, hub, database, context, err);
    const tc_status status = tc_hub_leave(hub, commit_inside(&flow, context, job), err);
    tc_flow_end(&flow, status);
    return status;
}

/* Needs the queue's mutex. Returns the link to `wanted`, or the last link if it is not queued. */
static small_insert **find_link(tc_hub *hub, const small_insert *wanted)
{
    small_insert **link = &hub->queue.first;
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
static bool leave_queue(tc_hub *hub, small_insert *own)
{
    pthread_mutex_lock(&hub->queue.mutex);
    small_insert **link = find_link(hub, own);
    const bool can_leave = *link && hub->queue.leader != own;
    if (can_leave)
        *link = own->next;
    pthread_mutex_unlock(&hub->queue.mutex);
    return can_leave;
}

static tc_status await_turn(tc_hub *hub, const tc_context *context, small_insert *own,
                            tc_error *err)
{
    for (;;) {
        const struct timespec until = tc_hub_time_after(PATIENCE_MICROS);
        if (sem_timedwait(&own->woken, &until) == 0)
            return TC_OK;
        if (tc_context_check(context, err) != TC_OK && leave_queue(hub, own))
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
static void gather(tc_hub *hub)
{
    pthread_mutex_lock(&hub->queue.mutex);
    const struct timespec until =
        tc_hub_time_after(TC_MIN(hub->queue.last_commit_nanos / 2000, LONGEST_GATHERING_MICROS));
    while (count_inserts(hub->queue.first) < hub->queue.expected &&
           pthread_cond_timedwait(&hub->queue.is_full, &hub->queue.mutex, &until) == 0)
        continue;
    pthread_mutex_unlock(&hub->queue.mutex);
}

/* Commits the queue as one group; the next group forms until this one is durable. A retry after a
 * failed sync cannot duplicate rows, because the WAL then refuses all appends. */
static tc_status lead(tc_hub *hub, tc_context *context, tc_database *database, small_insert *own,
                      tc_error *err)
{
    work job = {.takes_queue = true};
    gather(hub);
    const int64_t start = tc_clock_steady();
    const tc_status status = commit(hub, context, database, &job, err);
    const bool is_final = status == TC_OK || job.has_committed || !job.group || !job.group->next;
    pthread_mutex_lock(&hub->queue.mutex);
    if (!job.group)
        *find_link(hub, own) = own->next;
    hub->queue.last_commit_nanos = tc_clock_steady() - start;
    hub->queue.expected = count_inserts(job.group) + count_inserts(hub->queue.first);
    small_insert *successor = hub->queue.leader = hub->queue.first;
    pthread_mutex_unlock(&hub->queue.mutex);
    if (successor)
        wake(successor, LEADING);
    for (small_insert *at = job.group, *next; at; at = next) {
        next = at->next;
        wake(at, status == TC_OK ? COMMITTED : ALONE);
    }
    own->state = is_final ? COMMITTED : ALONE;
    return is_final ? status : TC_OK;
}

tc_status tc_commit(tc_hub *hub, tc_context *context, tc_database *database,
                    const tc_insertion *insertions, size_t count, tc_change *change, tc_error *err)
{
    work alone = {insertions, count, .change = change};
    if (change || count != 1 || tc_spool_rows(insertions->rows) > TC_MOST_LOGGED_ROWS)
        return commit(hub, context, database, &alone, err);
    small_insert own = {*insertions, .state = LEADING};
    sem_init(&own.woken, 0, 0);
    pthread_mutex_lock(&hub->queue.mutex);
    *find_link(hub, NULL) = &own;
    const bool must_wait = hub->queue.leader != NULL;
    if (!must_wait)
        hub->queue.leader = &own;
    const bool fills = count_inserts(hub->queue.first) == hub->queue.expected;
    pthread_mutex_unlock(&hub->queue.mutex);
    if (fills)
        pthread_cond_signal(&hub->queue.is_full);
    tc_status status = must_wait ? await_turn(hub, context, &own, err) : TC_OK;
    if (status == TC_OK && own.state == LEADING)
        status = lead(hub, context, database, &own, err);
    sem_destroy(&own.woken);
    return status == TC_OK && own.state == ALONE ? commit(hub, context, database, &alone, err)
                                                 : status;
}
