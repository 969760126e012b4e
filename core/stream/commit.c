#include "stream/commit.h"

#include <time.h>

#include "base/clock.h"
#include "base/names.h"
#include "data/calendar.h"
#include "stream/backlog.h"
#include "stream/expiry.h"
#include "stream/flow.h"

#define PATIENCE_MICROS 50000

typedef enum {
    WAITING,
    LEADING, /* its thread commits all that wait */
    TAKEN,
    COMMITTED,
    ALONE, /* its group failed, perhaps through another's fault */
} progress;

/* On the stack of its thread. The queue's mutex guards `next` and `state`. */
typedef struct tc_small_insert {
    tc_insertion insertion;
    struct tc_small_insert *next;
    progress state;
    pthread_cond_t changed;
    bool is_added; /* to the flow; for the leader */
} small_insert;

typedef struct {
    const tc_insertion *insertions;
    size_t count;
    tc_change *change;
    small_insert *group;
    bool takes_queue, has_committed;
} work;

/* A table's logged rows go before those of a load, and must not outlast the table. */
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

/* The rows were put in order before the hub was entered. */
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
    for (small_insert *at = group; at; at = at->next)
        at->state = TAKEN;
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

/* The next three are for the holder of the queue's mutex. */

static small_insert **find_link(tc_hub *hub, const small_insert *wanted)
{
    small_insert **link = &hub->queue.first;
    while (*link && *link != wanted)
        link = &(*link)->next;
    return link;
}

static void set_state(small_insert *insert, progress state)
{
    insert->state = state;
    pthread_cond_signal(&insert->changed);
}

/* Until it leads or is done. One that is cancelled may leave while nobody has taken it. */
static tc_status await_turn(tc_hub *hub, const tc_context *context, small_insert *own,
                            tc_error *err)
{
    while (own->state == WAITING || own->state == TAKEN) {
        const int64_t until = tc_clock_wall() + PATIENCE_MICROS;
        const struct timespec time = {until / TC_MICROS_PER_SECOND,
                                      until % TC_MICROS_PER_SECOND * 1000};
        pthread_cond_timedwait(&own->changed, &hub->queue.mutex, &time);
        if (own->state == WAITING && tc_context_check(context, err) != TC_OK) {
            *find_link(hub, own) = own->next;
            return err->status;
        }
    }
    return TC_OK;
}

/* The next group gathers until this one is durable. After a failed sync nobody's second try can
 * add anything, since the log then takes no more. */
static tc_status lead(tc_hub *hub, tc_context *context, tc_database *database, small_insert *own,
                      tc_error *err)
{
    work job = {.takes_queue = true};
    const tc_status status = commit(hub, context, database, &job, err);
    const bool is_final = status == TC_OK || job.has_committed || !job.group || !job.group->next;
    pthread_mutex_lock(&hub->queue.mutex);
    if (!job.group)
        *find_link(hub, own) = own->next;
    hub->queue.has_leader = hub->queue.first != NULL;
    if (hub->queue.first)
        set_state(hub->queue.first, LEADING);
    for (small_insert *at = job.group; at; at = at->next)
        set_state(at, status == TC_OK ? COMMITTED : ALONE);
    own->state = is_final ? COMMITTED : ALONE;
    pthread_mutex_unlock(&hub->queue.mutex);
    return is_final ? status : TC_OK;
}

tc_status tc_commit(tc_hub *hub, tc_context *context, tc_database *database,
                    const tc_insertion *insertions, size_t count, tc_change *change, tc_error *err)
{
    work alone = {insertions, count, .change = change};
    if (change || count != 1 || tc_spool_rows(insertions->rows) > TC_MOST_LOGGED_ROWS)
        return commit(hub, context, database, &alone, err);
    small_insert own = {*insertions, .changed = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&hub->queue.mutex);
    *find_link(hub, NULL) = &own;
    own.state = hub->queue.has_leader ? WAITING : LEADING;
    hub->queue.has_leader = true;
    tc_status status = await_turn(hub, context, &own, err);
    pthread_mutex_unlock(&hub->queue.mutex);
    if (status == TC_OK && own.state == LEADING)
        status = lead(hub, context, database, &own, err);
    pthread_cond_destroy(&own.changed);
    return status == TC_OK && own.state == ALONE ? commit(hub, context, database, &alone, err)
                                                 : status;
}
