/* The operators above a scan are opened once for a branch, however many splits it has: a join
 * builds one hash table, and an aggregate sends each group once. Only the scan below them changes.
 * The first thread that finds the current split used up opens the next, while the others finish
 * their last blocks. Whoever leaves a split last closes it.
 *
 * Invariant: a split is opened only when all rows of the one before are claimed, and its rank is
 * higher. So positions are claimed in rising order, as in any source. */
#include "worker/executor/split_source.h"

struct tc_open_split {
    tc_source *rows;
    uint64_t first_position;
    unsigned users; /* its cursors, and one more while it is current */
};

typedef struct {
    tc_cursor cursor;
    tc_split_source *all;
    tc_open_split *split;
    tc_cursor *rows;
    bool has_ended;
} split_cursor;

/* These three need the lock once there are cursors. */

static void leave_split(tc_open_split *split)
{
    if (split && --split->users == 0) {
        tc_source_destroy(split->rows);
        tc_free(split);
    }
}

static tc_status open_split(tc_split_source *all, uint32_t index, uint64_t *position, tc_error *err)
{
    tc_context *context = &all->executor->context;
    const tc_execution how = {.split = {index, all->first->count}};
    *position = tc_ranked_position(index - all->first->index, 0);
    tc_open_split *split = tc_alloc(context->memory, 1, sizeof *split, err);
    if (!split)
        return TC_ERR_MEMORY;
    *split = (tc_open_split){.first_position = *position, .users = 1};
    const tc_status status = tc_execute_open(context, all->scan, &how, &split->rows, err);
    if (status == TC_OK)
        all->current = split;
    else
        tc_free(split);
    return status;
}

static tc_status replace_current(tc_split_source *all, uint64_t *position, tc_error *err)
{
    tc_task_executor *executor = all->executor;
    leave_split(all->current);
    all->current = NULL;
    uint32_t index;
    tc_task_executor_lock(executor);
    while (tc_task_awaits_split(executor->task))
        tc_task_executor_wait(executor);
    const bool has_more = tc_task_next_split(executor->task, &index);
    tc_task_executor_unlock(executor);
    return has_more ? open_split(all, index, position, err)
                    : tc_context_check(&executor->context, err);
}

static tc_status move_on(split_cursor *self, tc_error *err)
{
    tc_split_source *all = self->all;
    tc_cursor_destroy(self->rows);
    self->rows = NULL;
    pthread_mutex_lock(&all->lock);
    const bool is_used_up = self->split && self->split == all->current;
    leave_split(self->split);
    const tc_status status = is_used_up ? replace_current(all, &self->cursor.position, err) : TC_OK;
    self->split = all->current;
    if (self->split)
        self->split->users++;
    pthread_mutex_unlock(&all->lock);
    TC_TRY(status);
    self->has_ended = !self->split;
    if (self->has_ended)
        return TC_OK;
    self->cursor.position = self->split->first_position;
    return self->split->rows->open_cursor(self->split->rows, &self->rows, err);
}

static tc_status next(tc_cursor *base, const tc_batch **rows, tc_error *err)
{
    split_cursor *self = (split_cursor *)base;
    *rows = NULL;
    while (!self->has_ended) {
        if (self->rows) {
            const tc_status status = self->rows->next(self->rows, rows, err);
            base->position = self->split->first_position + self->rows->position;
            if (status != TC_OK || *rows)
                return status;
        }
        TC_TRY(move_on(self, err));
    }
    return TC_OK;
}

/* A thread stops early where it fails, in the scan or above it, or else past another's failure. */
static void destroy_cursor(tc_cursor *base)
{
    split_cursor *self = (split_cursor *)base;
    tc_split_source *all = self->all;
    tc_cursor_destroy(self->rows);
    pthread_mutex_lock(&all->lock);
    if (!self->has_ended && (!all->has_stopped || base->position < all->stopped_at)) {
        all->has_stopped = true;
        all->stopped_at = base->position;
    }
    leave_split(self->split);
    pthread_mutex_unlock(&all->lock);
    tc_free(self);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    tc_split_source *all = (tc_split_source *)source;
    split_cursor *self = tc_alloc(all->executor->context.memory, 1, sizeof *self, err);
    *out = self ? &self->cursor : NULL;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (split_cursor){.cursor = {.next = next, .destroy = destroy_cursor}, .all = all};
    return TC_OK;
}

static void destroy_source(tc_source *source)
{
    tc_split_source *all = (tc_split_source *)source;
    leave_split(all->current);
    pthread_mutex_destroy(&all->lock);
}

tc_status tc_split_source_substitute(void *self, const tc_plan *node, tc_source **out,
                                     tc_error *err)
{
    tc_split_source *all = self;
    if (node->kind != TC_PLAN_SCAN)
        return TC_OK;
    if (all->scan)
        return tc_fail(err, TC_ERR_CLUSTER, "a branch of the plan has several scans");
    all->scan = node;
    all->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    uint64_t position;
    TC_TRY(open_split(all, all->first->index, &position, err));
    all->source =
        (tc_source){.open_cursor = open_cursor,
                    .destroy = destroy_source,
                    .schema = all->current->rows->schema,
                    .position_limit = tc_ranked_position(all->first->count - all->first->index, 0),
                    .is_provisional = all->current->rows->is_provisional};
    *out = &all->source;
    return TC_OK;
}

uint32_t tc_split_source_failed_rank(const tc_split_source *self)
{
    return self->first->rank + (uint32_t)(self->stopped_at >> TC_RANK_SHIFT);
}
