#include "formats/parquet/decode/values.h"

#include <inttypes.h>

#include "data/batch.h"

tc_status tc_parquet_fail_values(tc_error *err)
{
    return tc_parquet_fail_damaged("the values of a page are malformed, or too few", err);
}

/* In the file; 0 if it varies. */
static size_t stored_width(const tc_parquet_column *column)
{
    return tc_parquet_is_bytes(column->physical) ? column->length
                                                 : tc_parquet_physical_width(column->physical);
}

static bool fits(int64_t encoding, tc_parquet_physical_type physical)
{
    switch (encoding) {
    case TC_PARQUET_PLAIN:
    case TC_PARQUET_PLAIN_DICTIONARY:
    case TC_PARQUET_RLE_DICTIONARY:
        return true;
    case TC_PARQUET_RLE:
        return physical == TC_PARQUET_BOOLEAN;
    case TC_PARQUET_DELTA_BINARY_PACKED:
        return physical == TC_PARQUET_INT32 || physical == TC_PARQUET_INT64;
    case TC_PARQUET_DELTA_LENGTH_BYTE_ARRAY:
    case TC_PARQUET_DELTA_BYTE_ARRAY:
        return physical >= TC_PARQUET_BYTE_ARRAY;
    case TC_PARQUET_BYTE_STREAM_SPLIT:
        return physical != TC_PARQUET_BOOLEAN && physical != TC_PARQUET_BYTE_ARRAY;
    default:
        return false;
    }
}

static bool open_bytes(tc_parquet_values *self)
{
    tc_byte_range *bytes = &self->bytes, runs;
    switch (self->encoding) {
    case TC_PARQUET_PLAIN:
        self->runs = tc_rle_open_packed(*bytes, 1, false);
        return true;
    case TC_PARQUET_RLE:
        if (!tc_range_take_counted(bytes, &runs))
            return false;
        self->runs = tc_rle_open(runs, 1);
        return true;
    case TC_PARQUET_DELTA_BINARY_PACKED:
        return tc_delta_open(&self->deltas, *bytes);
    case TC_PARQUET_DELTA_BYTE_ARRAY:
        return tc_delta_take(&self->prefixes, bytes) && tc_delta_take(&self->deltas, bytes);
    case TC_PARQUET_DELTA_LENGTH_BYTE_ARRAY:
        return tc_delta_take(&self->deltas, bytes);
    case TC_PARQUET_BYTE_STREAM_SPLIT:
        return tc_range_length(*bytes) % stored_width(self->column) == 0;
    default:
        self->runs = tc_rle_open((tc_byte_range){bytes->at + 1, bytes->end}, *bytes->at);
        return self->runs.width <= 32;
    }
}

tc_status tc_parquet_values_open(tc_parquet_values *values, const tc_parquet_column *column,
                                 int64_t encoding, tc_byte_range bytes, tc_error *err)
{
    if (!fits(encoding, column->physical))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "a page has encoding %" PRId64 ", which is unknown for its type",
                          encoding);
    tc_buffer_clear(&values->previous);
    *values = (tc_parquet_values){column, encoding, bytes, .previous = values->previous};
    /* A page of NULLs may lack even the header of its encoding. Then any read fails. */
    return bytes.at == bytes.end || open_bytes(values) ? TC_OK : tc_parquet_fail_values(err);
}

/* Without a branch on the length of a short string, which may read past its end. */
static inline tc_string string_of(tc_byte_range bytes)
{
    const size_t length = tc_range_length(bytes);
    if (length > TC_STRING_INLINE)
        return tc_string_borrow((const char *)bytes.at, length);
    __uint128_t word;
    tc_string string;
    memcpy(&word, bytes.at, sizeof word);
    word = (word & (((__uint128_t)1 << 8 * length) - 1)) << 32 | length;
    memcpy(&string, &word, sizeof string);
    return string;
}

static bool read_booleans(tc_parquet_values *self, size_t count, uint8_t *out)
{
    uint32_t bits[TC_PARQUET_STEP];
    if (!tc_rle_read(&self->runs, count, bits))
        return false;
    for (size_t i = 0; i < count; i++)
        out[i] = bits[i] != 0;
    return true;
}

static bool read_plain(tc_parquet_values *self, size_t count, void *out)
{
    const size_t width = stored_width(self->column);
    tc_byte_range rest = self->bytes, taken;
    if (tc_parquet_is_bytes(self->column->physical)) {
        for (size_t i = 0; i < count; i++) {
            if (!(width ? tc_range_take(&rest, width, &taken)
                        : tc_range_take_counted(&rest, &taken)))
                return false;
            ((tc_string *)out)[i] = string_of(taken);
        }
    } else {
        if (!tc_range_take(&rest, count * width, &taken))
            return false;
        memcpy(out, taken.at, count * width);
    }
    self->bytes = rest;
    return true;
}

static bool read_deltas(tc_parquet_values *self, size_t count, void *out)
{
    uint64_t wide[TC_PARQUET_STEP];
    if (self->column->physical == TC_PARQUET_INT64)
        return tc_delta_read(&self->deltas, count, out);
    if (!tc_delta_read(&self->deltas, count, wide))
        return false;
    for (size_t i = 0; i < count; i++)
        ((uint32_t *)out)[i] = (uint32_t)wide[i];
    return true;
}

static tc_status add_prefix(tc_parquet_values *self, uint32_t prefix, tc_byte_range suffix,
                            tc_arena *arena, tc_string *out, tc_error *err)
{
    if (prefix > self->previous.length)
        return tc_parquet_fail_values(err);
    self->previous.length = prefix;
    tc_buffer_append(&self->previous, suffix.at, tc_range_length(suffix));
    return tc_type_keep(TC_TYPE(BYTEA), &self->previous, arena, out, err);
}

static tc_status read_delta_strings(tc_parquet_values *self, size_t count, tc_arena *arena,
                                    tc_string *out, tc_error *err)
{
    const bool has_prefixes = self->encoding == TC_PARQUET_DELTA_BYTE_ARRAY;
    uint64_t lengths[TC_PARQUET_STEP], prefixes[TC_PARQUET_STEP];
    if (!tc_delta_read(&self->deltas, count, lengths) ||
        (has_prefixes && !tc_delta_read(&self->prefixes, count, prefixes)))
        return tc_parquet_fail_values(err);
    for (size_t i = 0; i < count; i++) {
        tc_byte_range bytes;
        if (!tc_range_take(&self->bytes, (uint32_t)lengths[i], &bytes))
            return tc_parquet_fail_values(err);
        if (has_prefixes)
            TC_TRY(add_prefix(self, (uint32_t)prefixes[i], bytes, arena, &out[i], err));
        else
            out[i] = string_of(bytes);
        if (self->column->length > 0 && tc_string_length(&out[i]) != self->column->length)
            return tc_parquet_fail_values(err);
    }
    return TC_OK;
}

static inline void interleave(const uint8_t *restrict streams, size_t stride, size_t width,
                              size_t count, uint8_t *restrict out)
{
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = streams[byte * stride + i];
}

static tc_status read_streams(tc_parquet_values *self, size_t count, tc_arena *arena, void *out,
                              tc_error *err)
{
    const size_t width = stored_width(self->column), total = tc_range_length(self->bytes) / width;
    const bool is_bytes = tc_parquet_is_bytes(self->column->physical);
    if (count > total - self->taken)
        return tc_parquet_fail_values(err);
    uint8_t *joined = is_bytes ? tc_arena_take(arena, count * width, 1, err) : out;
    if (!joined)
        return TC_ERR_MEMORY;
    TC_BY_WIDTH(width, interleave(self->bytes.at + self->taken, total, WIDTH, count, joined));
    self->taken += count;
    for (size_t i = 0; is_bytes && i < count; i++)
        ((tc_string *)out)[i] = tc_string_borrow((const char *)joined + i * width, width);
    return TC_OK;
}

tc_status tc_parquet_values_read(tc_parquet_values *values, size_t count, tc_arena *arena,
                                 void *out, tc_error *err)
{
    bool is_whole;
    if (values->column->physical == TC_PARQUET_BOOLEAN)
        is_whole = read_booleans(values, count, out);
    else if (values->encoding == TC_PARQUET_PLAIN)
        is_whole = read_plain(values, count, out);
    else if (values->encoding == TC_PARQUET_DELTA_BINARY_PACKED)
        is_whole = read_deltas(values, count, out);
    else if (values->encoding == TC_PARQUET_BYTE_STREAM_SPLIT)
        return read_streams(values, count, arena, out, err);
    else
        return read_delta_strings(values, count, arena, out, err);
    return is_whole ? TC_OK : tc_parquet_fail_values(err);
}
