/* A batch is its position (8 bytes) and its rows. Groups have their keys and their sizes between
 * the two, each as a batch, and then a length (4 bytes). A run of chunks of that length follows,
 * or after 0 the packed rows. */
#include "net/exchange/row_codec.h"

#include "data/batch/batch_codec.h"

/* Above what a position, and the heads of the batches in an item, add to their columns. */
#define ITEM_HEAD_BYTES 32

size_t tc_message_batch_bound(const tc_batch *rows)
{
    return ITEM_HEAD_BYTES + rows->width + tc_batch_bytes(rows);
}

size_t tc_message_groups_bound(const tc_groups *groups)
{
    return tc_message_batch_bound(&groups->keys) + groups->keys.rows * sizeof *groups->sizes +
           (groups->chunk_run ? groups->chunk_run_bytes : tc_packed_rows_bytes(groups->packed));
}

void tc_message_put_batch(tc_buffer *out, uint64_t position, const tc_batch *rows)
{
    tc_buffer_append(out, &position, sizeof position);
    tc_batch_encode(rows, out);
}

void tc_message_put_groups(tc_buffer *out, uint64_t position, const tc_groups *groups)
{
    tc_vector sizes = {.type = TC_TYPE(INT32), .values = (void *)groups->sizes};
    tc_message_put_batch(out, position, &groups->keys);
    tc_batch_encode(&(tc_batch){.rows = groups->keys.rows, .width = 1, .columns = &sizes}, out);
    const uint32_t run_bytes = (uint32_t)groups->chunk_run_bytes;
    tc_buffer_append(out, &run_bytes, sizeof run_bytes);
    if (groups->chunk_run)
        tc_buffer_append(out, groups->chunk_run, run_bytes);
    else
        tc_packed_rows_encode(groups->packed, out);
}

tc_status tc_row_decoder_init(tc_row_decoder *decoder, tc_memory *memory, const tc_schema *keys,
                              const tc_schema *rows, tc_error *err)
{
    *decoder = (tc_row_decoder){.has_groups = keys != NULL};
    if (!keys)
        return tc_builder_init(&decoder->rows, memory, rows, err);
    const tc_field size = {"size", TC_TYPE(INT32)};
    TC_TRY(tc_builder_init(&decoder->keys, memory, keys, err));
    TC_TRY(tc_builder_init(&decoder->sizes, memory, &(tc_schema){1, &size}, err));
    return tc_row_packer_init(&decoder->packer, memory, rows, err);
}

void tc_row_decoder_release(tc_row_decoder *decoder)
{
    tc_row_packer_release(&decoder->packer);
    tc_builder_release(&decoder->rows);
    tc_builder_release(&decoder->keys);
    tc_builder_release(&decoder->sizes);
}

static tc_status malformed(tc_error *err)
{
    return tc_fail(err, TC_ERR_CLUSTER, "a worker sent malformed rows");
}

static tc_status blame_sender(tc_status status, tc_error *err)
{
    return status == TC_OK || status == TC_ERR_MEMORY ? status : malformed(err);
}

static tc_status read_batch(const tc_exchange_message *message, size_t *at, tc_builder *out,
                            tc_error *err)
{
    size_t used = 0;
    const tc_status status =
        tc_batch_decode(message->bytes + *at, message->length - *at, out, &used, err);
    *at += used;
    return blame_sender(status, err);
}

static bool sizes_fit(const tc_row_decoder *decoder, size_t rows)
{
    const tc_batch *sizes = &decoder->sizes.batch;
    const uint32_t *values = sizes->columns[0].values;
    uint64_t total = 0;
    bool has_empty = false;
    for (size_t i = 0; i < sizes->rows; i++) {
        total += values[i];
        has_empty |= values[i] == 0;
    }
    return !has_empty && sizes->rows == decoder->keys.batch.rows && total == rows;
}

static tc_status read_group_rows(tc_row_decoder *decoder, const tc_exchange_message *message,
                                 size_t *at, tc_groups *out, tc_error *err)
{
    uint32_t run_bytes;
    if (message->length - *at < sizeof run_bytes)
        return malformed(err);
    memcpy(&run_bytes, message->bytes + *at, sizeof run_bytes);
    *at += sizeof run_bytes;
    const char *bytes = message->bytes + *at;
    size_t used = run_bytes;
    if (run_bytes == 0) {
        TC_TRY(blame_sender(
            tc_row_packer_decode(&decoder->packer, bytes, message->length - *at, &used, err), err));
        out->packed = &decoder->packer.packed;
        out->rows.rows = out->packed->rows;
    } else if (run_bytes <= message->length - *at && decoder->sizes.batch.rows == 1) {
        out->chunk_run = bytes;
        out->chunk_run_bytes = run_bytes;
        out->rows.rows = out->sizes[0];
    } else {
        return malformed(err);
    }
    *at += used;
    return TC_OK;
}

static tc_status read_item(tc_row_decoder *decoder, const tc_exchange_message *message, size_t *at,
                           tc_groups *out, tc_error *err)
{
    if (!decoder->has_groups) {
        TC_TRY(read_batch(message, at, &decoder->rows, err));
        *out = (tc_groups){.rows = decoder->rows.batch};
        return out->rows.rows > 0 ? TC_OK : malformed(err);
    }
    TC_TRY(read_batch(message, at, &decoder->keys, err));
    TC_TRY(read_batch(message, at, &decoder->sizes, err));
    *out =
        (tc_groups){.keys = decoder->keys.batch, .sizes = decoder->sizes.batch.columns[0].values};
    TC_TRY(read_group_rows(decoder, message, at, out, err));
    return sizes_fit(decoder, out->rows.rows) ? TC_OK : malformed(err);
}

tc_status tc_row_decoder_read(tc_row_decoder *decoder, const tc_exchange_message *message,
                              tc_decoded_rows_handler take, void *self, tc_error *err)
{
    uint64_t rows = 0;
    for (size_t at = 0; at < message->length;) {
        uint64_t position;
        if (message->length - at < sizeof position)
            return malformed(err);
        memcpy(&position, message->bytes + at, sizeof position);
        at += sizeof position;
        tc_groups item;
        TC_TRY(read_item(decoder, message, &at, &item, err));
        TC_TRY(take(self, position, &item, err));
        rows += item.rows.rows;
    }
    return rows == message->rows ? TC_OK : malformed(err);
}
