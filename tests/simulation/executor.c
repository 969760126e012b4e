/* Stands in for a task's threads, and makes the same calls as they do. */
#include "tests/simulation/world.h"
#include "tests/unit/support/harness.h"

#define ROWS_PER_STEP 48

typedef struct {
    enum {
        PREPARING,
        SCANNING,
        GATHERING,
        RETURNING
    } phase;
    size_t branches;            /* begun */
    const Tercet__Split *first; /* of the branch being read */
    uint32_t rank;
    uint32_t row, end; /* of the split */
    uint32_t next_key; /* to return */
    sim_row gathered[SIM_ROWS];
    /* By receiver: messages that wait for credit. */
    tc_buffer waiting[SIM_MAX_WORKERS + 1];
} executor;

uint32_t sim_key_of(const sim_plan *plan, uint32_t row)
{
    if (plan->kind == TERCET__STAGE_KIND__COLLECT)
        return row;
    return row % 3 == 0 ? 0 : row % plan->key_count;
}

static uint64_t hash_of(uint32_t key)
{
    uint64_t state = key + 1;
    return test_random(&state);
}

sim_row sim_message_row(const tc_exchange_message *message, size_t index)
{
    sim_row row;
    REQUIRE(message->length == message->rows * SIM_ROW_BYTES);
    memcpy(&row, message->bytes + index * SIM_ROW_BYTES, sizeof row);
    return row;
}

tc_status sim_executor_start(void *worker, tc_task *task, tc_error *err)
{
    (void)worker;
    executor *c = task->executor = tc_alloc_zeroed(task->memory, 1, sizeof *c, err);
    for (size_t i = 0; c && i < TC_COUNT(c->waiting); i++)
        c->waiting[i].memory = test_context->memory;
    return c ? TC_OK : TC_ERR_MEMORY;
}

void sim_executor_destroy(void *worker, tc_task *task)
{
    (void)worker;
    executor *c = task->executor;
    for (size_t i = 0; i < TC_COUNT(c->waiting); i++)
        tc_buffer_release(&c->waiting[i]);
    tc_free(c);
}

static void gather(executor *c, sim_row row)
{
    c->gathered[row.key].count += row.count;
    c->gathered[row.key].sum += row.sum;
}

static void pack(executor *c, uint32_t receiver, sim_row row)
{
    char bytes[SIM_ROW_BYTES] = {0};
    memcpy(bytes, &row, sizeof row);
    tc_buffer_append(&c->waiting[receiver], bytes, sizeof bytes);
}

/* False while a receiver holds the executor back. */
static bool flush(executor *c, tc_task *task)
{
    for (uint32_t i = 0; i <= tc_task_coordinator(task); i++) {
        tc_buffer *bytes = &c->waiting[i];
        if (bytes->length == 0)
            continue;
        if (!tc_task_can_send(task, i))
            return false;
        tc_exchange_message *message;
        REQUIRE_OK(tc_exchange_message_from_text(bytes, bytes->length / SIM_ROW_BYTES, &message,
                                                 &test_error));
        tc_task_send(task, i, message);
    }
    return true;
}

static void prepare(executor *c, const sim_plan *plan, tc_task *task)
{
    tc_skew_estimate scale = {.memory = task->memory};
    for (uint32_t row = 0; task->start->wants_weights && row < 20; row++)
        REQUIRE_OK(tc_skew_estimate_add(&scale, hash_of(sim_key_of(plan, row)), 1, &test_error));
    REQUIRE_OK(tc_skew_estimate_to_weights(&scale, &task->arena, &task->weights, &test_error));
    tc_skew_estimate_release(&scale);
    tc_task_ready(task);
    c->phase = SCANNING;
}

static bool begin_split(executor *c, tc_task *task)
{
    uint32_t index;
    if (!c->first || !c->first->has_workers || !tc_task_next_split(task, &index)) {
        if (c->branches == task->start->n_splits)
            return false;
        c->first = task->start->splits[c->branches++];
        index = c->first->index;
        if (!tc_task_begin_branch(task, c->first))
            return false;
    }
    const Tercet__Split *first = c->first;
    c->rank = first->rank + index - first->index;
    c->row = first->branch * SIM_BRANCH_ROWS + SIM_BRANCH_ROWS * index / first->count;
    c->end = first->branch * SIM_BRANCH_ROWS + SIM_BRANCH_ROWS * (index + 1) / first->count;
    return true;
}

static void scan(executor *c, sim_worker *worker, tc_task *task)
{
    sim_world *world = worker->world;
    if (c->row == c->end && tc_task_awaits_split(task))
        return;
    if (c->row == c->end && !begin_split(c, task)) {
        tc_task_end_shuffle(task);
        c->phase = GATHERING;
        return;
    }
    for (uint64_t n = test_random_below(&world->random, ROWS_PER_STEP); n && c->row < c->end; n--) {
        if (world->plan->is_bad[c->row]) {
            tc_error_set(&test_error, TC_ERR_DATA, "bad row %u", c->row);
            tc_task_fail(task, &test_error, c->rank);
            return;
        }
        const sim_row row = {sim_key_of(world->plan, c->row), 1, c->row};
        const uint32_t receiver = task->routing ? tc_routing_find(task->routing, hash_of(row.key))
                                                : tc_task_coordinator(task);
        if (receiver == task->start->member)
            gather(c, row);
        else
            pack(c, receiver, row);
        c->row++;
        worker->rows_scanned++;
    }
}

static void take_in(executor *c, sim_worker *worker, tc_task *task)
{
    sim_world *world = worker->world;
    size_t bytes = 0;
    for (const tc_exchange_message *message = task->inbox; message; message = message->next)
        bytes += message->length;
    world->longest_inbox = TC_MAX(world->longest_inbox, bytes);
    if (sim_is_within(world->plan->workers[worker->node].stalled, world->now))
        return;
    tc_exchange_message *message = tc_task_take(task);
    for (size_t i = 0; message && i < message->rows; i++)
        gather(c, sim_message_row(message, i));
    if (message)
        tc_task_consume(task, message);
}

static void return_some(executor *c, tc_task *task)
{
    if (c->next_key == SIM_ROWS)
        tc_task_end(task);
    for (size_t n = 0; n < ROWS_PER_STEP && c->next_key < SIM_ROWS; c->next_key++) {
        sim_row row = c->gathered[c->next_key];
        row.key = c->next_key;
        if (row.count > 0) {
            pack(c, tc_task_coordinator(task), row);
            n++;
        }
    }
}

void sim_executor_step(sim_worker *worker, tc_task *task)
{
    executor *c = task->executor;
    if (task->executor_has_ended)
        return;
    if (task->must_stop || (c->phase > SCANNING && task->failed_rank != TC_NO_RANK)) {
        tc_task_end(task);
        return;
    }
    if (c->phase == PREPARING)
        prepare(c, worker->world->plan, task);
    if (task->state != TERCET__TASK_STATE__RUNNING)
        return;
    take_in(c, worker, task);
    if (!flush(c, task))
        return;
    if (c->phase == SCANNING)
        scan(c, worker, task);
    else if (c->phase == GATHERING && tc_task_has_all_input(task))
        c->phase = RETURNING;
    else if (c->phase == RETURNING)
        return_some(c, task);
}
