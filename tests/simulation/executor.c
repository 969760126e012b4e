/* Stands in for a task's threads, and makes the same calls as they do. */
#include "tests/simulation/world.h"
#include "tests/unit/support/harness.h"

#define ROWS_PER_STEP 48
#define ROWS_PER_FETCH 40

/* The rows that one fragment keeps for this reducer. */
typedef struct {
    uint64_t offsets[SIM_ROWS];
    size_t count;
    tc_byte_ranges asked;
} holding;

typedef struct {
    enum {
        PREPARING,
        SCANNING,
        GATHERING,
        FETCHING,
        RETURNING,
        SERVING
    } phase;
    size_t branches;            /* begun */
    const Tercet__Split *first; /* of the branch being read */
    uint32_t rank;
    uint32_t row, end; /* of the split */
    uint32_t next_key; /* to return */
    sim_row gathered[SIM_ROWS];
    sim_row kept[SIM_ROWS];
    bool was_served[SIM_ROWS];
    size_t kept_count, served_count;
    holding holdings[SIM_MAX_WORKERS];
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

/* A row without a count says where the fragment keeps it. */
static void keep(executor *c, uint32_t receiver, sim_row row)
{
    pack(c, receiver, (sim_row){row.key, 0, c->kept_count * sizeof row});
    c->kept[c->kept_count++] = row;
}

static void serve(executor *c, tc_task *task)
{
    tc_fetch_request request;
    if (!tc_task_next_fetch(task, &request))
        return;
    tc_buffer bytes = {.memory = test_context->memory};
    for (size_t i = 0; i < request.ranges.count; i++) {
        const size_t number = request.ranges.offsets[i] / sizeof(sim_row);
        REQUIRE(number < c->kept_count && request.ranges.lengths[i] == sizeof(sim_row));
        tc_buffer_append(&bytes, &c->kept[number], sizeof(sim_row));
        c->served_count += !c->was_served[number];
        c->was_served[number] = true;
    }
    tc_exchange_message *message;
    REQUIRE_OK(tc_exchange_message_from_buffer(&bytes, 0, &message, &test_error));
    tc_task_answer_fetch(task, &request, message, NULL);
}

/* True once all that the holder keeps has come. */
static bool fetch_from(executor *c, sim_world *world, tc_task *task, uint32_t holder)
{
    holding *held = &c->holdings[holder];
    if (tc_task_awaits_chunks(task, holder))
        return false;
    tc_exchange_message *answer = tc_task_take_chunks(task, holder);
    REQUIRE(!answer == (held->asked.count == 0));
    for (size_t i = 0; i < held->asked.count; i++, world->rows_fetched++) {
        sim_row row;
        memcpy(&row, answer->bytes + i * sizeof row, sizeof row);
        gather(c, row);
    }
    tc_exchange_message_destroy(answer);
    held->asked.count = TC_MIN(held->count, ROWS_PER_FETCH);
    for (size_t i = 0; i < held->asked.count; i++) {
        held->asked.offsets[i] = held->offsets[--held->count];
        held->asked.lengths[i] = sizeof(sim_row);
    }
    if (held->asked.count > 0)
        tc_task_fetch(task, holder, &held->asked);
    return held->asked.count == 0;
}

static void fetch(executor *c, sim_world *world, tc_task *task)
{
    bool has_all = true;
    for (uint32_t i = 0; i < task->start->n_members; i++)
        has_all &= fetch_from(c, world, task, i);
    if (has_all)
        c->phase = RETURNING;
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
        REQUIRE_OK(tc_exchange_message_from_buffer(bytes, bytes->length / SIM_ROW_BYTES, &message,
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
        else if (test_random_below(&world->random, 1000) < world->plan->kept &&
                 tc_task_reserve_statistics(task, receiver, sizeof(uint64_t)))
            keep(c, receiver, row);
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
    for (size_t i = 0; message && i < message->rows; i++) {
        const sim_row row = sim_message_row(message, i);
        holding *held = &c->holdings[message->sender];
        if (row.count > 0)
            gather(c, row);
        else
            held->offsets[held->count++] = row.sum;
    }
    if (message)
        tc_task_consume(task, message);
}

static void return_some(executor *c, tc_task *task)
{
    if (c->next_key == SIM_ROWS) {
        tc_task_complete(task);
        c->phase = SERVING;
    }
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
        worker->holds_unfetched_rows = false;
        tc_task_end(task);
        return;
    }
    serve(c, task);
    worker->holds_unfetched_rows = c->phase == SERVING && c->served_count < c->kept_count;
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
        c->phase = FETCHING;
    else if (c->phase == FETCHING)
        fetch(c, worker->world, task);
    else if (c->phase == RETURNING)
        return_some(c, task);
}
