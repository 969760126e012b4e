#include "formats/parquet/decode/delta.h"

/* Then a value lies within eight bytes, wherever it starts. */
#define WIDEST_IN_WORD 57

bool tc_delta_open(tc_delta_decoder *decoder, tc_byte_range bytes)
{
    uint64_t block_values, miniblocks, count, first;
    if (!tc_range_take_varint(&bytes, &block_values) ||
        !tc_range_take_varint(&bytes, &miniblocks) || !tc_range_take_varint(&bytes, &count) ||
        !tc_range_take_zigzag(&bytes, &first) || miniblocks == 0 || miniblocks > block_values ||
        block_values > INT32_MAX || block_values % (8 * miniblocks) != 0)
        return false;
    *decoder = (tc_delta_decoder){.bytes = bytes,
                                  .miniblocks = miniblocks,
                                  .miniblock_values = block_values / miniblocks,
                                  .unopened = count - (count > 0),
                                  .is_at_first = count > 0,
                                  .last = first};
    return true;
}

static bool start_miniblock(tc_delta_decoder *self)
{
    if (self->unopened == 0 || (self->widths.at == self->widths.end &&
                                !(tc_range_take_zigzag(&self->bytes, &self->least_delta) &&
                                  tc_range_take(&self->bytes, self->miniblocks, &self->widths))))
        return false;
    self->width = *self->widths.at++;
    self->taken = 0;
    self->left = TC_MIN(self->unopened, self->miniblock_values);
    self->unopened -= self->left;
    self->packed = self->bytes.at;
    /* Some writers leave out the padding of the last one. */
    const size_t length =
        TC_MIN(self->miniblock_values * self->width / 8, tc_range_length(self->bytes));
    self->bytes.at += length;
    return self->width <= 64 && self->left * self->width <= length * 8;
}

static void add_up(tc_delta_decoder *self, size_t count, uint64_t *out)
{
    const uint8_t *packed = self->packed;
    const unsigned width = self->width;
    const uint64_t least = self->least_delta, mask = width ? UINT64_MAX >> (64 - width) : 0;
    uint64_t last = self->last, bit = self->taken * width;
    for (size_t i = 0; i < count; i++, bit += width) {
        uint64_t word;
        memcpy(&word, packed + bit / 8, sizeof word);
        word >>= bit % 8;
        if (width > WIDEST_IN_WORD && bit % 8 != 0)
            word |= (uint64_t)packed[bit / 8 + 8] << (64 - bit % 8);
        out[i] = last += least + (word & mask);
    }
    self->last = last;
    self->taken += count;
    self->left -= count;
}

bool tc_delta_read(tc_delta_decoder *decoder, size_t count, uint64_t *out)
{
    size_t done = 0;
    if (count > 0 && decoder->is_at_first) {
        out[done++] = decoder->last;
        decoder->is_at_first = false;
    }
    while (done < count) {
        if (decoder->left == 0 && !start_miniblock(decoder))
            return false;
        const size_t step = TC_MIN(count - done, decoder->left);
        add_up(decoder, step, out + done);
        done += step;
    }
    return true;
}

bool tc_delta_take(tc_delta_decoder *decoder, tc_byte_range *bytes)
{
    if (!tc_delta_open(decoder, *bytes))
        return false;
    tc_delta_decoder ahead = *decoder;
    while (ahead.unopened > 0)
        if (!start_miniblock(&ahead))
            return false;
    *bytes = ahead.bytes;
    return true;
}
