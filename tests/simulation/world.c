#include "tests/simulation/world.h"

#include "base/message.h"
#include "tests/unit/support/harness.h"

#define NODE_MEMORY ((size_t)1 << 20) /* which makes the smallest windows */
#define PATIENCE 40                   /* timeouts, after which a run counts as hung */

static const char *const names[SIM_MAX_WORKERS] = {"w0", "w1", "w2", "w3", "w4"};

struct sim_packet {
    sim_packet *next;
    int64_t arrives_at;
    uint32_t from, to;
    tc_channel channel;
    bool is_answer, has_message;
    tc_buffer envelope, message;
};

static bool happens(sim_world *world, unsigned in_a_thousand)
{
    return test_random_below(&world->random, 1000) < in_a_thousand;
}

static bool is_cut(const sim_world *world, const sim_packet *route)
{
    const sim_plan *plan = world->plan;
    return sim_is_within(plan->cut.span, world->now) &&
           !(plan->cut.spares_control && route->channel == TC_CHANNEL_CONTROL) &&
           ((route->from == plan->cut.a && route->to == plan->cut.b) ||
            (route->from == plan->cut.b && route->to == plan->cut.a));
}

static void enqueue(sim_world *world, const sim_packet *route, const Tercet__Envelope *envelope,
                    const tc_exchange_message *message)
{
    sim_packet *packet = tc_alloc(test_context->memory, 1, sizeof *packet, &test_error);
    REQUIRE(packet);
    *packet = *route;
    packet->envelope.memory = packet->message.memory = test_context->memory;
    tc_message_pack(&envelope->base, &packet->envelope);
    packet->has_message = message != NULL;
    if (message)
        tc_buffer_append(&packet->message, message->bytes, message->length);

    const uint64_t delay_ms = test_random_below(&world->random, world->plan->max_delay_ms + 1);
    int64_t *last = &world->last_arrival[route->from][route->to][route->channel];
    packet->arrives_at = world->now + 1 + (int64_t)delay_ms * TC_NANOS_PER_MS;
    if (!world->plan->reorders || !happens(world, 30))
        *last = packet->arrives_at = TC_MAX(packet->arrives_at, *last);
    sim_packet **place = &world->messages;
    while (*place && (*place)->arrives_at <= packet->arrives_at)
        place = &(*place)->next;
    packet->next = *place;
    *place = packet;
}

static void post(sim_world *world, sim_packet route, const Tercet__Envelope *envelope,
                 tc_exchange_message *message)
{
    const sim_plan *plan = world->plan;
    const bool is_fetch = envelope->body_case == TERCET__ENVELOPE__BODY_FETCH ||
                          envelope->body_case == TERCET__ENVELOPE__BODY_CHUNKS;
    if (!is_cut(world, &route) &&
        !happens(world, plan->lost + (is_fetch ? plan->lost_in_fetches : 0)))
        do
            enqueue(world, &route, envelope, message);
        while (happens(world, world->plan->repeated));
    tc_exchange_message_destroy(message);
}

static void answer(void *self, tc_channel channel, const tc_peer *to,
                   const Tercet__Envelope *envelope, tc_exchange_message *message)
{
    const sim_worker *worker = self;
    REQUIRE(to->length == 1);
    const sim_packet route = {
        .from = worker->node, .to = to->bytes[0], .channel = channel, .is_answer = true};
    post(worker->world, route, envelope, message);
}

static tc_status find_worker(void *self, const char *name, uint32_t *out, tc_error *err)
{
    (void)self, (void)err;
    *out = (uint32_t)(name[1] - '0');
    return TC_OK;
}

static void ask(void *self, uint32_t other, const Tercet__Envelope *envelope)
{
    const sim_worker *worker = self;
    const sim_packet route = {.from = worker->node, .to = other, .channel = TC_CHANNEL_SHUFFLE};
    post(worker->world, route, envelope, NULL);
}

static void wake_executor(void *self, tc_task *task)
{
    (void)self, (void)task;
}

static void send_order(void *world, uint32_t worker, tc_channel channel,
                       const Tercet__Envelope *envelope)
{
    if (((sim_world *)world)->now < ((sim_world *)world)->plan->coordinator_dies_at)
        post(world, (sim_packet){.from = SIM_COORDINATOR, .to = worker, .channel = channel},
             envelope, NULL);
}

static tc_status keep_rows(void *self, uint32_t worker, const tc_exchange_message *message,
                           tc_error *err)
{
    (void)worker, (void)err;
    sim_world *world = self;
    for (size_t i = 0; i < message->rows; i++) {
        const sim_row row = sim_message_row(message, i);
        world->result[row.key] = row;
        world->times_returned[row.key]++;
    }
    return TC_OK;
}

static void rerun(void *self, const tc_worker_state *lost)
{
    (void)lost;
    sim_world *world = self;
    memset(world->result, 0, sizeof world->result);
    memset(world->times_returned, 0, sizeof world->times_returned);
}

static void free_message(sim_packet *packet)
{
    tc_buffer_release(&packet->envelope);
    tc_buffer_release(&packet->message);
    tc_free(packet);
}

static void deliver(sim_world *world, sim_packet *packet)
{
    tc_arena arena = {.memory = test_context->memory};
    Tercet__Envelope *envelope;
    tc_exchange_message *message = NULL;
    REQUIRE_OK(tc_envelope_unpack(packet->envelope.data, packet->envelope.length, &arena, &envelope,
                                  &test_error));
    if (packet->has_message)
        REQUIRE_OK(tc_exchange_message_from_buffer(&packet->message, 0, &message, &test_error));
    if (packet->to == SIM_COORDINATOR) {
        if (world->now < world->plan->coordinator_dies_at)
            tc_scheduler_on_message(&world->scheduler, packet->from, envelope, message, world->now);
    } else if (!world->workers[packet->to].is_dead) {
        tc_dispatcher *dispatcher = &world->workers[packet->to].dispatcher;
        const tc_peer from = {1, {(uint8_t)packet->from}};
        if (packet->is_answer)
            tc_dispatcher_on_answer(dispatcher, packet->from, envelope, message, world->now);
        else
            tc_dispatcher_on_request(dispatcher, packet->channel, &from, envelope, world->now);
        message = NULL;
    }
    tc_exchange_message_destroy(message);
    tc_arena_release(&arena);
}

static bool is_frozen(const sim_world *world, uint32_t node)
{
    return node != SIM_COORDINATOR && sim_is_within(world->plan->workers[node].frozen, world->now);
}

static void deliver_all(sim_world *world)
{
    /* What is posted meanwhile arrives later, and so lands behind `place`. */
    for (sim_packet **place = &world->messages; *place && (*place)->arrives_at <= world->now;) {
        sim_packet *packet = *place;
        if (is_frozen(world, packet->to)) {
            place = &packet->next;
            continue;
        }
        *place = packet->next;
        deliver(world, packet);
        free_message(packet);
    }
}

static void forget_tasks(sim_worker *worker)
{
    while (worker->dispatcher.task_count > 0)
        tc_task_destroy(worker->dispatcher.tasks[--worker->dispatcher.task_count]);
}

static void run_worker(sim_world *world, sim_worker *worker)
{
    const sim_worker_plan *fate = &world->plan->workers[worker->node];
    worker->is_dead = sim_is_within((sim_span){fate->dies_at, fate->returns_at}, world->now);
    world->died_holding_rows |= worker->is_dead && worker->holds_unfetched_rows;
    if (worker->is_dead)
        forget_tasks(worker);
    if (worker->is_dead && fate->dies_loudly && world->now < world->plan->coordinator_dies_at)
        tc_scheduler_on_loss(&world->scheduler, worker->node, "closed its connection", world->now);
    if (is_frozen(world, worker->node))
        return;
    for (size_t i = 0; i < worker->dispatcher.task_count; i++)
        if (happens(world, fate->is_slow ? 80 : 800))
            sim_executor_step(worker, worker->dispatcher.tasks[i]);
    tc_dispatcher_on_time(&worker->dispatcher, world->now);
}

static bool is_at_rest(const sim_world *world)
{
    for (size_t i = 0; i < world->plan->worker_count; i++)
        if (world->workers[i].dispatcher.task_count > 0)
            return false;
    return !world->messages &&
           (world->scheduler.is_finished || world->now >= world->plan->coordinator_dies_at);
}

static void run_until_rest(sim_world *world)
{
    const sim_plan *plan = world->plan;
    for (; !is_at_rest(world); world->now += SIM_TICK_NS) {
        REQUIRE(world->now < PATIENCE * TC_NANOS_PER_MS * plan->timeout_ms);
        deliver_all(world);
        for (size_t i = 0; i < plan->worker_count; i++)
            run_worker(world, &world->workers[i]);
        if (world->now < plan->coordinator_dies_at)
            tc_scheduler_on_time(&world->scheduler, world->now);
        if (world->scheduler.is_finished)
            world->finished_at = TC_MIN(world->finished_at, world->now);
    }
}

static void add_worker(sim_world *world, uint32_t node)
{
    sim_worker *worker = &world->workers[node];
    *worker = (sim_worker){
        .world = world,
        .node = node,
        .port = {answer,
                 find_worker,
                 ask,
                 sim_executor_start,
                 wake_executor,
                 sim_executor_destroy,
                 {0},
                 worker},
    };
    REQUIRE_OK(tc_memory_create(test_context->memory, NODE_MEMORY, &worker->memory, &test_error));
    worker->dispatcher =
        (tc_dispatcher){.port = &worker->port, .memory = worker->memory, .name = names[node]};
}

void sim_run(const sim_plan *plan, sim_world *world)
{
    *world = (sim_world){.plan = plan, .random = plan->seed, .finished_at = SIM_NEVER};
    tc_worker_state worker_states[SIM_MAX_WORKERS];
    tc_holder holders[SIM_MAX_WORKERS];
    size_t holder_count = 0;
    for (uint32_t i = 0; i < plan->worker_count; i++) {
        add_worker(world, i);
        worker_states[i] = (tc_worker_state){.name = names[i],
                                             .is_fragment = plan->workers[i].is_fragment,
                                             .is_reducer = plan->workers[i].is_reducer};
        if (plan->workers[i].is_fragment)
            holders[holder_count++] = (tc_holder){i, 1};
    }
    tc_branch branches[SIM_BRANCHES];
    for (size_t i = 0; i < SIM_BRANCHES; i++)
        branches[i] = (tc_branch){.table = "sensors",
                                  .bytes = SIM_BRANCH_ROWS,
                                  .least_split_bytes = plan->least_split_rows,
                                  .holders = holders,
                                  .holder_count = plan->is_sharded[i] ? holder_count : 0};
    Tercet__Work work = TERCET__WORK__INIT;
    work.kind = plan->kind;
    tc_attempt_id attempt = {.query = plan->seed};
    tc_scheduler_settings settings = {.port = {send_order, keep_rows, rerun, world},
                                      .workers = worker_states,
                                      .worker_count = plan->worker_count,
                                      .timeout_ms = plan->timeout_ms,
                                      .attempt = &attempt,
                                      .work = &work,
                                      .branches = branches,
                                      .branch_count = plan->branch_count,
                                      .has_keys = true};
    REQUIRE_OK(tc_memory_create(test_context->memory, NODE_MEMORY, &settings.memory, &test_error));

    tc_scheduler_start(&world->scheduler, &settings, 0);
    run_until_rest(world);
    tc_scheduler_release(&world->scheduler);
    /* Destroying a budget checks that it is empty. */
    tc_memory_destroy(settings.memory);
    for (size_t i = 0; i < plan->worker_count; i++)
        tc_memory_destroy(world->workers[i].memory);
}
