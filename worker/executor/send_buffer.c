#include "worker/executor/send_buffer.h"

#include "base/text/size.h"

/* Large enough that the cost of a message is small, and small enough to come from malloc. */
#define FULL_BYTES ((size_t)448 << 10)

tc_send_buffer tc_send_buffer_make(tc_task_executor *executor, uint32_t receiver, size_t peers)
{
    const size_t share = tc_memory_limit(executor->context.memory) / 64 / peers;
    return (tc_send_buffer){.executor = executor,
                            .receiver = receiver,
                            .full_bytes = TC_MIN(share, FULL_BYTES),
                            .bytes = {.memory = executor->env->memory}};
}

void tc_send_buffer_release(tc_send_buffer *buffer)
{
    tc_buffer_release(&buffer->bytes);
}

tc_status tc_send_buffer_flush(tc_send_buffer *buffer, tc_error *err)
{
    if (buffer->rows == 0)
        return TC_OK;
    if (buffer->bytes.length > TC_MAX_MESSAGE_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "a batch of %s is too large to send: the limit is %s",
                       tc_size_print(buffer->bytes.length).text,
                       tc_size_print(TC_MAX_MESSAGE_BYTES).text);
    tc_exchange_message *message;
    TC_TRY(tc_exchange_message_from_buffer(&buffer->bytes, buffer->rows, &message, err));
    buffer->rows = 0;

    tc_task_executor *executor = buffer->executor;
    tc_task_executor_lock(executor);
    while (!tc_task_can_send(executor->task, buffer->receiver))
        tc_task_executor_wait(executor);
    tc_task_send(executor->task, buffer->receiver, message);
    tc_task_executor_unlock(executor);
    return TC_OK;
}

/* Sends what is there if `bytes` more would not fit, because growing the buffer would copy it. */
static tc_status make_room(tc_send_buffer *buffer, size_t bytes, tc_error *err)
{
    if (buffer->bytes.length + bytes >= buffer->bytes.capacity)
        TC_TRY(tc_send_buffer_flush(buffer, err));
    tc_buffer_reserve(&buffer->bytes, buffer->rows ? bytes : TC_MAX(bytes, buffer->full_bytes));
    return tc_buffer_check(&buffer->bytes, err);
}

static tc_status pack_groups(tc_send_buffer *buffer, uint64_t position, tc_groups groups,
                             tc_row_packer *packer, tc_error *err)
{
    if (!groups.chunk_run) {
        TC_TRY(tc_row_packer_pack(packer, &groups.rows, err));
        groups.packed = &packer->packed;
    }
    TC_TRY(make_room(buffer, tc_message_groups_bound(&groups), err));
    tc_message_put_groups(&buffer->bytes, position, &groups);
    buffer->rows += groups.rows.rows;
    return tc_buffer_check(&buffer->bytes, err);
}

tc_status tc_send_buffer_add_groups(tc_send_buffer *buffer, uint64_t position,
                                    const tc_groups *groups, tc_error *err)
{
    tc_row_packer packer = {.bytes.memory = buffer->executor->context.memory,
                            .is_for_network = true};
    const tc_status status = pack_groups(buffer, position, *groups, &packer, err);
    tc_row_packer_release(&packer);
    return status;
}

typedef struct {
    tc_send_buffer *lanes;
    uint32_t rank;
} returner;

static tc_status return_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                              bool *enough, tc_error *err)
{
    const returner *r = self;
    tc_send_buffer *buffer = &r->lanes[lane];
    *enough = false;
    TC_TRY(make_room(buffer, tc_message_batch_bound(rows), err));
    tc_message_put_batch(&buffer->bytes, tc_ranked_position(r->rank, position), rows);
    buffer->rows += rows->rows;
    return tc_buffer_check(&buffer->bytes, err);
}

static tc_status return_rest(void *self, unsigned lane, tc_error *err)
{
    return tc_send_buffer_flush(&((returner *)self)->lanes[lane], err);
}

tc_status tc_send_buffer_return_rows(tc_task_executor *executor, tc_source *source, uint32_t rank,
                                     tc_error *err)
{
    const unsigned threads = executor->context.threads;
    returner r = {tc_alloc(executor->context.memory, threads, sizeof *r.lanes, err), rank};
    if (!r.lanes)
        return TC_ERR_MEMORY;
    for (unsigned i = 0; i < threads; i++)
        r.lanes[i] = tc_send_buffer_make(executor, tc_task_coordinator(executor->task), threads);
    const tc_status status =
        tc_source_drain(&executor->context, source, (tc_sink){return_batch, return_rest, &r}, err);
    for (unsigned i = 0; i < threads; i++)
        tc_send_buffer_release(&r.lanes[i]);
    tc_free(r.lanes);
    return status;
}
