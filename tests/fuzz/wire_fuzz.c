/* Hands any messages to a worker's state machine and to a coordinator's, and decodes any message.
 *
 * The input is a series of steps: a byte that picks the step, a byte for the payload's length, and
 * the payload. The plans inside messages have a target of their own. */
#include <assert.h>

#include "coordinator/cluster/scheduler.h"
#include "exec/chunks/chunk_run.h"
#include "fuzz.h"
#include "net/exchange/row_codec.h"
#include "worker/dispatcher.h"

#define WORKERS 2

typedef enum {
    STEP_CONTROL, /* an envelope for the worker's listeners */
    STEP_SHUFFLE,
    STEP_ANSWER,  /* an envelope from another worker */
    STEP_REPORT,  /* an envelope for the coordinator */
    STEP_MESSAGE, /* the message that goes with the next envelope */
    STEP_WORK,    /* the executors do something, and time passes */
    STEP_COUNT,
} step;

typedef struct {
    tc_memory *memory;
    int64_t now;
    tc_dispatcher dispatcher;
    tc_scheduler scheduler;
    tc_row_decoder batches, groups;
    tc_exchange_message *message;
} bench;

static tc_error error;
static const tc_field fields[] = {
    {"s", {.id = TC_TYPE_STRING}}, {"b", {.id = TC_TYPE_BOOLEAN}}, {"x", {.id = TC_TYPE_DOUBLE}}};
static const tc_schema key_schema = {1, fields}, row_schema = {TC_COUNT(fields), fields};

static void check_sent(const Tercet__Envelope *envelope)
{
    assert(protobuf_c_message_check(&envelope->base));
}

static void answer(void *self, tc_channel channel, const tc_peer *to,
                   const Tercet__Envelope *envelope, tc_exchange_message *message)
{
    (void)self, (void)channel, (void)to;
    check_sent(envelope);
    tc_exchange_message_destroy(message);
}

static tc_status find_worker(void *self, const char *name, uint32_t *out, tc_error *err)
{
    (void)self;
    *out = (uint8_t)name[0] % WORKERS;
    return name[0] ? TC_OK : tc_fail(err, TC_ERR_CLUSTER, "no such worker");
}

static void ask(void *self, uint32_t worker, const Tercet__Envelope *envelope)
{
    (void)self;
    assert(worker < WORKERS);
    check_sent(envelope);
}

static tc_status start_executor(void *self, tc_task *task, tc_error *err)
{
    (void)self, (void)task, (void)err;
    return TC_OK;
}

static void leave_executor(void *self, tc_task *task)
{
    (void)self, (void)task;
}

static void hear_log(void *self, const char *message)
{
    (void)self;
    assert(!strchr(message, '\n'));
}

static void send_order(void *self, uint32_t worker, tc_channel channel,
                       const Tercet__Envelope *envelope)
{
    (void)channel;
    ask(self, worker, envelope);
}

static tc_status read_chunk_run(const tc_groups *groups, tc_arena *arena, tc_error *err)
{
    tc_bytes in = tc_bytes_of(groups->chunk_run, groups->chunk_run_bytes);
    const size_t count = tc_chunk_run_count(&in, 1);
    tc_kept_chunk *chunks = tc_arena_alloc(arena, count, tc_kept_chunk_size(1), err);
    if (!chunks)
        return TC_ERR_MEMORY;
    return count > 0 && tc_chunk_run_decode(&in, count, 1, groups->rows.rows, chunks)
               ? TC_OK
               : tc_fail(err, TC_ERR_CLUSTER, "malformed statistics");
}

static tc_status read_packed(const tc_packed_rows *packed, tc_arena *arena, tc_error *err)
{
    tc_builder rows;
    tc_batch copy;
    tc_status status = tc_builder_init(&rows, arena->memory, &row_schema, err);
    if (status == TC_OK)
        status = tc_packed_rows_unpack(packed, &rows, err);
    if (status == TC_OK)
        status = tc_batch_copy(&rows.batch, arena, &copy, err);
    tc_builder_release(&rows);
    return status;
}

static tc_status read_rows(void *self, uint64_t position, const tc_groups *groups, tc_error *err)
{
    (void)position;
    tc_arena arena = {.memory = self};
    tc_batch copy;
    tc_status status = groups->chunk_run ? read_chunk_run(groups, &arena, err)
                       : groups->packed  ? read_packed(groups->packed, &arena, err)
                                         : tc_batch_copy(&groups->rows, &arena, &copy, err);
    if (status == TC_OK)
        status = tc_batch_copy(&groups->keys, &arena, &copy, err);
    tc_arena_release(&arena);
    return status;
}

static tc_status keep_rows(void *self, uint32_t worker, const tc_exchange_message *message,
                           tc_error *err)
{
    (void)worker;
    bench *b = self;
    return tc_row_decoder_read(&b->batches, message, read_rows, b->memory, err);
}

static void rerun(void *self, const tc_worker_state *lost)
{
    (void)self, (void)lost;
}

static tc_exchange_message *make_message(bench *b, const uint8_t *bytes, size_t length)
{
    tc_buffer text = {.memory = b->memory};
    tc_exchange_message *message;
    tc_buffer_append(&text, bytes, length);
    if (tc_exchange_message_from_buffer(&text, 1, &message, &error) != TC_OK)
        tc_buffer_release(&text);
    return message;
}

/* As a real executor would, which trusts the routing to name reducers. */
static void send_row(bench *b, tc_task *task, uint64_t key)
{
    const Tercet__Member *self = task->start->members[task->start->member];
    const uint32_t receiver =
        task->routing ? tc_routing_find(task->routing, key) : tc_task_coordinator(task);
    if (!self->is_fragment || receiver == task->start->member)
        return;
    assert(!task->routing || task->streams[receiver].sends);
    tc_exchange_message *message =
        tc_task_can_send(task, receiver) ? make_message(b, (const uint8_t *)"row", 3) : NULL;
    tc_task_reserve_statistics(task, receiver, 1);
    if (message)
        tc_task_send(task, receiver, message);
}

static void serve(bench *b, tc_task *task)
{
    for (tc_fetch_request request; tc_task_next_fetch(task, &request);) {
        assert(request.ranges.count > 0 && request.ranges.count <= TC_MAX_FETCH_RANGES);
        tc_task_answer_fetch(task, &request, make_message(b, (const uint8_t *)"row", 3), &error);
    }
}

static void fetch(tc_task *task)
{
    static tc_byte_ranges ranges = {1, {0}, {3}};
    for (uint32_t i = 0; i < task->start->n_members; i++) {
        if (!task->streams[i].receives || tc_task_awaits_chunks(task, i))
            continue;
        tc_exchange_message *chunks = tc_task_take_chunks(task, i);
        assert(!chunks || chunks->length == ranges.lengths[0]);
        tc_exchange_message_destroy(chunks);
        tc_task_fetch(task, i, &ranges);
    }
}

/* As a real executor would, which trusts its splits to rise and to lie within the branch. */
static void take_split(tc_task *task)
{
    const uint32_t last = task->index;
    uint32_t index;
    if (!task->split && task->start->n_splits > 0)
        tc_task_begin_branch(task, task->start->splits[0]);
    else if (task->split && task->split->has_workers && !tc_task_awaits_split(task) &&
             tc_task_next_split(task, &index))
        assert(index > last && index < task->split->count &&
               task->split->rank + (index - task->split->index) < TC_RANK_LIMIT);
}

static void work(bench *b, tc_task *task, uint8_t choice)
{
    serve(b, task);
    if (task->must_stop) {
        tc_task_end(task);
    } else if (task->state == TERCET__TASK_STATE__PREPARING) {
        tc_task_ready(task);
    } else if (task->state == TERCET__TASK_STATE__RUNNING) {
        for (tc_exchange_message *message; (message = tc_task_take(task));
             tc_task_consume(task, message))
            if (tc_row_decoder_read(&b->groups, message, read_rows, b->memory, &error) != TC_OK)
                tc_task_fail(task, &error, TC_NO_RANK);
        take_split(task);
        send_row(b, task, choice * UINT64_C(0x0101010101010101));
        if (choice & 1)
            tc_task_end_shuffle(task);
        if (choice & 1 && tc_task_has_all_input(task))
            (choice & 2 ? fetch : tc_task_complete)(task);
    }
}

static void pass_time(bench *b, uint8_t choice)
{
    for (size_t i = 0; i < b->dispatcher.task_count; i++)
        if (!b->dispatcher.tasks[i]->executor_has_ended)
            work(b, b->dispatcher.tasks[i], choice);
    b->now += (choice >> 1) * (10 * TC_NANOS_PER_MS);
    tc_dispatcher_on_time(&b->dispatcher, b->now);
    tc_scheduler_on_time(&b->scheduler, b->now);
    uint64_t read, to_read;
    tc_scheduler_progress(&b->scheduler, &read, &to_read);
}

static void deliver(bench *b, step kind, uint8_t sender, const Tercet__Envelope *envelope)
{
    tc_exchange_message *message = b->message;
    b->message = NULL;
    if (kind == STEP_ANSWER) {
        tc_dispatcher_on_answer(&b->dispatcher, sender, envelope, message, b->now);
        return;
    }
    if (kind == STEP_REPORT)
        tc_scheduler_on_message(&b->scheduler, sender, envelope, message, b->now);
    else
        tc_dispatcher_on_request(&b->dispatcher, (tc_channel)kind, &(tc_peer){1, {sender}},
                                 envelope, b->now);
    tc_exchange_message_destroy(message);
}

/* In the input, protocol 1 stands for the current one, so that the seeds outlive a change. */
static tc_status unpack(const uint8_t *payload, size_t length, tc_arena *arena,
                        Tercet__Envelope **out)
{
    uint8_t bytes[UINT8_MAX];
    memcpy(bytes, payload, length);
    if (length >= 2 && memcmp(bytes, "\x08\x01", 2) == 0)
        bytes[1] = TC_PROTOCOL;
    return tc_envelope_unpack(bytes, length, arena, out, &error);
}

static void take_step(bench *b, uint8_t pick, const uint8_t *payload, size_t length)
{
    const step kind = pick % STEP_COUNT;
    tc_arena arena = {.memory = b->memory};
    Tercet__Envelope *envelope;
    if (kind == STEP_MESSAGE) {
        tc_exchange_message_destroy(b->message);
        b->message = make_message(b, payload, length);
    } else if (kind == STEP_WORK) {
        pass_time(b, length ? payload[0] : 0);
    } else if (unpack(payload, length, &arena, &envelope) == TC_OK) {
        deliver(b, kind, pick / STEP_COUNT % WORKERS, envelope);
    }
    tc_arena_release(&arena);
}

static void take_steps(bench *b, const uint8_t *data, size_t size)
{
    const tc_task_port port = {
        answer,         find_worker,      ask, start_executor, leave_executor,
        leave_executor, {hear_log, NULL}, b};
    tc_worker_state workers[WORKERS] = {{.name = "b", .is_fragment = true, .is_reducer = true},
                                        {.name = "a", .is_fragment = true, .is_reducer = true}};
    Tercet__Work stage = TERCET__WORK__INIT;
    stage.kind = TERCET__STAGE_KIND__SHUFFLE;
    const tc_scheduler_settings settings = {
        .memory = b->memory,
        .port = {send_order, keep_rows, rerun, b},
        .workers = workers,
        .worker_count = WORKERS,
        .timeout_ms = 2000,
        .attempt = &(tc_attempt_id){0},
        .work = &stage,
        .branches = &(tc_branch){.table = "t", .bytes = 8, .least_split_bytes = 1},
        .branch_count = 1,
        .has_keys = true};
    b->dispatcher = (tc_dispatcher){.port = &port, .memory = b->memory, .name = "a"};
    tc_scheduler_start(&b->scheduler, &settings, 0);

    for (size_t at = 0; at + 2 <= size; at += 2u + data[at + 1])
        take_step(b, data[at], data + at + 2, TC_MIN(data[at + 1], size - at - 2));

    tc_scheduler_release(&b->scheduler);
    tc_dispatcher_dismiss_all(&b->dispatcher, "the end");
    pass_time(b, 0);
    assert(b->dispatcher.task_count == 0);
    tc_exchange_message_destroy(b->message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bench b;
    b = (bench){0};
    if (tc_memory_create(NULL, 16 << 20, &b.memory, &error) != TC_OK)
        return 0;
    if (tc_row_decoder_init(&b.batches, b.memory, NULL, &row_schema, &error) == TC_OK &&
        tc_row_decoder_init(&b.groups, b.memory, &key_schema, &row_schema, &error) == TC_OK)
        take_steps(&b, data, size);
    tc_row_decoder_release(&b.batches);
    tc_row_decoder_release(&b.groups);
    tc_memory_destroy(b.memory);
    return 0;
}
