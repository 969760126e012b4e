/* What messages hold: batches or groups, one after another, each with its position. */
#pragma once
#include "data/batch/builder.h"
#include "exec/partition/grouper.h"
#include "net/exchange/message.h"

/* At least as many bytes as the item will take. */
size_t tc_message_batch_bound(const tc_batch *rows);
/* Here and below, the groups' rows are packed, or are a run of chunks. */
size_t tc_message_groups_bound(const tc_groups *groups);

/* Both append to `out`; check it afterwards. */
void tc_message_put_batch(tc_buffer *out, uint64_t position, const tc_batch *rows);
void tc_message_put_groups(tc_buffer *out, uint64_t position, const tc_groups *groups);

/* Room to decode into, kept between messages. Single-threaded. */
typedef struct {
    tc_builder rows, keys, sizes;
    tc_row_packer packer;
    bool has_groups;
} tc_row_decoder;

/* For groups, or for plain batches if `keys` is NULL. Release is safe after a failure, and on a
 * zeroed decoder. */
TC_MUST_CHECK tc_status tc_row_decoder_init(tc_row_decoder *decoder, tc_memory *memory,
                                            const tc_schema *keys, const tc_schema *rows,
                                            tc_error *err);
void tc_row_decoder_release(tc_row_decoder *decoder);

/* Of a plain batch, only groups->rows is set. Groups come packed or as a run of chunks, and without
 * hashes. */
typedef tc_status (*tc_decoded_rows_handler)(void *self, uint64_t position, const tc_groups *groups,
                                             tc_error *err);

/* Lends each item to `take`. The bytes are not trusted. */
TC_MUST_CHECK tc_status tc_row_decoder_read(tc_row_decoder *decoder,
                                            const tc_exchange_message *message,
                                            tc_decoded_rows_handler take, void *self,
                                            tc_error *err);
