/* Stands in for a task's threads, and makes the same calls as they do. */
#include "tests/simulation/world.h"
#include "tests/unit/harness.h"

#define ROWS_PER_STEP 48

typedef struct {
    enum {
        PREPARING,
        SCANNING,
        GATHERING,
        RETURNING
    } phase;
    size_t piece;
    uint32_t row, end; /* of the split */
    uint32_t next_key; /* to return */
    sim_row gathered[SIM_ROWS];
    /* By receiver: messages that wait for credit. */
    tc_text waiting[SIM_MAX_WORKERS + 1];
} crew;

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

sim_row sim_parcel_row(const tc_parcel *parcel, size_t index)
{
    sim_row row;
    REQUIRE(parcel->length == parcel->rows * SIM_ROW_BYTES);
    memcpy(&row, parcel->bytes + index * SIM_ROW_BYTES, sizeof row);
    return row;
}

tc_status sim_crew_start(void *worker, tc_task *task, tc_error *err)
{
    (void)worker;
    crew *c = task->crew = tc_alloc_zeroed(task->memory, 1, sizeof *c, err);
    for (size_t i = 0; c && i < TC_COUNT(c->waiting); i++)
        c->waiting[i].memory = test_context->memory;
    return c ? TC_OK : TC_ERR_MEMORY;
}

void sim_crew_destroy(void *worker, tc_task *task)
{
    (void)worker;
    crew *c = task->crew;
    for (size_t i = 0; i < TC_COUNT(c->waiting); i++)
        tc_text_release(&c->waiting[i]);
    tc_free(c);
}

static void gather(crew *c, sim_row row)
{
    c->gathered[row.key].count += row.count;
    c->gathered[row.key].sum += row.sum;
}

static void pack(crew *c, uint32_t receiver, sim_row row)
{
    char bytes[SIM_ROW_BYTES] = {0};
    memcpy(bytes, &row, sizeof row);
    tc_text_append(&c->waiting[receiver], bytes, sizeof bytes);
}

/* False while a receiver holds the executor back. */
static bool flush(crew *c, tc_task *task)
{
    for (uint32_t i = 0; i <= tc_task_coordinator(task); i++) {
        tc_text *bytes = &c->waiting[i];
        if (bytes->length == 0)
            continue;
        if (!tc_task_can_send(task, i))
            return false;
        tc_parcel *parcel;
        REQUIRE_OK(tc_parcel_from_text(bytes, bytes->length / SIM_ROW_BYTES, &parcel, &test_error));
        tc_task_send(task, i, parcel);
    }
    return true;
}

static void prepare(crew *c, const sim_plan *plan, tc_task *task)
{
    tc_scale scale = {.memory = task->memory};
    for (uint32_t row = 0; task->start->wants_weights && row < 20; row++)
        REQUIRE_OK(tc_scale_add(&scale, hash_of(sim_key_of(plan, row)), 1, &test_error));
    REQUIRE_OK(tc_scale_to_weights(&scale, &task->arena, &task->weights, &test_error));
    tc_scale_release(&scale);
    tc_task_ready(task);
    c->phase = SCANNING;
}

static bool begin_piece(crew *c, tc_task *task)
{
    if (c->piece == task->start->n_pieces)
        return false;
    const Tercet__Piece *piece = task->start->pieces[c->piece++];
    c->row = piece->branch * SIM_BRANCH_ROWS + SIM_BRANCH_ROWS * piece->index / piece->count;
    c->end = piece->branch * SIM_BRANCH_ROWS + SIM_BRANCH_ROWS * (piece->index + 1) / piece->count;
    return tc_task_begin_piece(task, piece->rank);
}

static void scan(crew *c, sim_world *world, tc_task *task)
{
    if (c->row == c->end && !begin_piece(c, task)) {
        tc_task_end_shuffle(task);
        c->phase = GATHERING;
        return;
    }
    for (uint64_t n = test_random_below(&world->random, ROWS_PER_STEP); n && c->row < c->end; n--) {
        if (world->plan->is_bad[c->row]) {
            tc_error_set(&test_error, TC_ERR_DATA, "bad row %u", c->row);
            tc_task_fail(task, &test_error, task->start->pieces[c->piece - 1]->rank);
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
    }
}

static void take_in(crew *c, sim_worker *worker, tc_task *task)
{
    sim_world *world = worker->world;
    size_t bytes = 0;
    for (const tc_parcel *parcel = task->inbox; parcel; parcel = parcel->next)
        bytes += parcel->length;
    world->longest_inbox = TC_MAX(world->longest_inbox, bytes);
    if (sim_is_within(world->plan->workers[worker->node].stalled, world->now))
        return;
    tc_parcel *parcel = tc_task_take(task);
    for (size_t i = 0; parcel && i < parcel->rows; i++)
        gather(c, sim_parcel_row(parcel, i));
    if (parcel)
        tc_task_consume(task, parcel);
}

static void return_some(crew *c, tc_task *task)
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

void sim_crew_step(sim_worker *worker, tc_task *task)
{
    crew *c = task->crew;
    if (task->crew_has_ended)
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
        scan(c, worker->world, task);
    else if (c->phase == GATHERING && tc_task_has_all_input(task))
        c->phase = RETURNING;
    else if (c->phase == RETURNING)
        return_some(c, task);
}
