/* A batch is its position (8 bytes) and its rows. Groups have their keys and their sizes between
 * the two, each as a batch, and their rows are packed. */
#include "net/row_codec.h"

#include "data/batch_codec.h"
#include "net/packed_rows.h"

/* Above what a position, and the heads of the batches in an item, add to their columns. */
#define ITEM_HEAD_BYTES 32

size_t tc_parcel_batch_bound(const tc_batch *rows)
{
    return ITEM_HEAD_BYTES + rows->width + tc_batch_bytes(rows);
}

size_t tc_parcel_groups_bound(const tc_groups *groups)
{
    return tc_parcel_batch_bound(&groups->keys) + groups->keys.rows * sizeof *groups->sizes +
           tc_packed_rows_bound(&groups->rows);
}

void tc_parcel_put_batch(tc_text *out, uint64_t position, const tc_batch *rows)
{
    tc_text_append(out, &position, sizeof position);
    tc_batch_encode(rows, out);
}

void tc_parcel_put_groups(tc_text *out, uint64_t position, const tc_groups *groups)
{
    tc_vector sizes = {.type = TC_TYPE(INT32), .values = (void *)groups->sizes};
    tc_parcel_put_batch(out, position, &groups->keys);
    tc_batch_encode(&(tc_batch){.rows = groups->keys.rows, .width = 1, .columns = &sizes}, out);
    tc_packed_rows_encode(&groups->rows, out);
}

tc_status tc_unpacker_init(tc_unpacker *unpacker, tc_memory *memory, const tc_schema *keys,
                           const tc_schema *rows, tc_error *err)
{
    *unpacker = (tc_unpacker){.has_groups = keys != NULL};
    if (keys) {
        const tc_field size = {"size", TC_TYPE(INT32)};
        TC_TRY(tc_builder_init(&unpacker->keys, memory, keys, err));
        TC_TRY(tc_builder_init(&unpacker->sizes, memory, &(tc_schema){1, &size}, err));
    }
    return tc_builder_init(&unpacker->rows, memory, rows, err);
}

void tc_unpacker_release(tc_unpacker *unpacker)
{
    tc_builder_release(&unpacker->rows);
    tc_builder_release(&unpacker->keys);
    tc_builder_release(&unpacker->sizes);
}

static tc_status malformed(tc_error *err)
{
    return tc_fail(err, TC_ERR_CLUSTER, "a worker sent malformed rows");
}

typedef tc_status (*decoder)(const void *bytes, size_t length, tc_builder *out, size_t *used,
                             tc_error *err);

static tc_status read_batch(decoder decode, const tc_parcel *parcel, size_t *at, tc_builder *out,
                            tc_error *err)
{
    size_t used = 0;
    const tc_status status = decode(parcel->bytes + *at, parcel->length - *at, out, &used, err);
    *at += used;
    return status == TC_OK || status == TC_ERR_MEMORY ? status : malformed(err);
}

static bool sizes_fit(const tc_unpacker *unpacker)
{
    const tc_batch *sizes = &unpacker->sizes.batch;
    const uint32_t *values = sizes->columns[0].values;
    uint64_t total = 0;
    bool has_empty = false;
    for (size_t i = 0; i < sizes->rows; i++) {
        total += values[i];
        has_empty |= values[i] == 0;
    }
    return !has_empty && sizes->rows == unpacker->keys.batch.rows &&
           total == unpacker->rows.batch.rows;
}

static tc_status read_item(tc_unpacker *unpacker, const tc_parcel *parcel, size_t *at,
                           tc_groups *out, tc_error *err)
{
    if (unpacker->has_groups) {
        TC_TRY(read_batch(tc_batch_decode, parcel, at, &unpacker->keys, err));
        TC_TRY(read_batch(tc_batch_decode, parcel, at, &unpacker->sizes, err));
    }
    TC_TRY(read_batch(unpacker->has_groups ? tc_packed_rows_decode : tc_batch_decode, parcel, at,
                      &unpacker->rows, err));
    *out = (tc_groups){.rows = unpacker->rows.batch};
    if (out->rows.rows == 0 || (unpacker->has_groups && !sizes_fit(unpacker)))
        return malformed(err);
    if (unpacker->has_groups) {
        out->keys = unpacker->keys.batch;
        out->sizes = unpacker->sizes.batch.columns[0].values;
    }
    return TC_OK;
}

tc_status tc_unpack(tc_unpacker *unpacker, const tc_parcel *parcel, tc_unpacked take, void *self,
                    tc_error *err)
{
    uint64_t rows = 0;
    for (size_t at = 0; at < parcel->length;) {
        uint64_t position;
        if (parcel->length - at < sizeof position)
            return malformed(err);
        memcpy(&position, parcel->bytes + at, sizeof position);
        at += sizeof position;
        tc_groups item;
        TC_TRY(read_item(unpacker, parcel, &at, &item, err));
        TC_TRY(take(self, position, &item, err));
        rows += item.rows.rows;
    }
    return rows == parcel->rows ? TC_OK : malformed(err);
}
