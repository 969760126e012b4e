/* Fills messages for one receiver on one thread, and sends each when credit allows. */
#pragma once
#include "net/exchange/row_codec.h"
#include "worker/executor/executor.h"

typedef struct {
    tc_task_executor *executor;
    uint32_t receiver;
    size_t full_bytes;
    tc_buffer bytes;
    uint64_t rows;
} tc_send_buffer;

/* `peers` send buffers, this one among them, share a small part of the budget. */
tc_send_buffer tc_send_buffer_make(tc_task_executor *executor, uint32_t receiver, size_t peers);
void tc_send_buffer_release(tc_send_buffer *buffer);

/* These wait while the receiver is behind. */
TC_MUST_CHECK tc_status tc_send_buffer_add_groups(tc_send_buffer *buffer, uint64_t position,
                                                  const tc_groups *groups, tc_error *err);
TC_MUST_CHECK tc_status tc_send_buffer_flush(tc_send_buffer *buffer, tc_error *err);

/* Streams all of `source` to the coordinator, with `rank` above its positions. */
TC_MUST_CHECK tc_status tc_send_buffer_return_rows(tc_task_executor *executor, tc_source *source,
                                                   uint32_t rank, tc_error *err);
