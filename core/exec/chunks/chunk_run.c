/* A run is its number of chunks and its first offset, as varints, then the fields of each chunk and
 * of its statistics. A field is written as its difference from the chunk before, in a zigzag
 * varint, so most take one byte. A sum's `rest` has few digits, so its bytes are reversed first. */
#include "exec/chunks/chunk_run.h"

#include "store/stats/chunk_stats.h"

#define CHUNK_FIELDS 6
#define STATS_FIELDS 11
/* The reducer's lists of a partition's chunks and pieces, and its entry for a run and its key. */
#define LIST_BYTES_PER_CHUNK 64
#define BYTES_PER_RUN 128
#define COPIES_OF_KEY 3

tc_chunk_stats tc_kept_chunk_stats(const tc_chunk *chunk, const tc_batch *rows, size_t column,
                                   bool has_sums)
{
    if (!tc_type_is_number(rows->columns[column].type))
        return (tc_chunk_stats){0};
    const tc_chunk_stats all = tc_chunk_stats_of(chunk, rows->columns, &rows->columns[column]);
    return has_sums ? all
                    : (tc_chunk_stats){all.flags, all.points, all.finite, .low = all.low,
                                       .high = all.high};
}

size_t tc_chunk_run_cost(size_t count, size_t columns, size_t key_bytes)
{
    return count * (tc_kept_chunk_size(columns) + LIST_BYTES_PER_CHUNK) + BYTES_PER_RUN +
           COPIES_OF_KEY * key_bytes;
}

/* A missing record has zeros. */
static void chunk_fields(const tc_kept_chunk *kept, uint64_t *out)
{
    static const tc_kept_chunk none;
    const tc_chunk *chunk = kept ? &kept->chunk : &none.chunk;
    const uint64_t fields[CHUNK_FIELDS] = {
        (uint64_t)chunk->first_time, (uint64_t)chunk->last_time - (uint64_t)chunk->first_time,
        chunk->largest_step,         chunk->rows,
        chunk->has_repeats,          kept ? kept->length : 0};
    memcpy(out, fields, sizeof fields);
}

static void stats_fields(const tc_kept_chunk *kept, size_t column, uint64_t *out)
{
    const tc_chunk_stats stats = kept ? kept->stats[column] : (tc_chunk_stats){0};
    const uint64_t fields[STATS_FIELDS] = {stats.flags,
                                           stats.points,
                                           stats.finite,
                                           (uint64_t)stats.tilt,
                                           (uint64_t)stats.below,
                                           (uint64_t)stats.above,
                                           stats.time_sum,
                                           tc_bytes_word(&stats.low),
                                           tc_bytes_word(&stats.high),
                                           tc_bytes_word(&stats.sum),
                                           __builtin_bswap64(tc_bytes_word(&stats.rest))};
    memcpy(out, fields, sizeof fields);
}

static void put_differences(const uint64_t *fields, const uint64_t *before, size_t count,
                            tc_buffer *out)
{
    uint8_t bytes[STATS_FIELDS * TC_VARINT_MAX], *end = bytes;
    for (size_t i = 0; i < count; i++)
        end = tc_put_zigzag(end, fields[i] - before[i]);
    tc_buffer_append(out, bytes, (size_t)(end - bytes));
}

void tc_chunk_run_encode(tc_kept_chunk *chunks, size_t count, size_t columns, tc_buffer *out)
{
    uint8_t head[2 * TC_VARINT_MAX];
    const uint8_t *end = tc_put_varint(tc_put_varint(head, count), chunks->offset);
    tc_buffer_append(out, head, (size_t)(end - head));
    const tc_kept_chunk *last = NULL;
    for (size_t i = 0; i < count; i++) {
        const tc_kept_chunk *kept = tc_kept_chunk_at(chunks, columns, i);
        uint64_t fields[STATS_FIELDS], before[STATS_FIELDS];
        chunk_fields(kept, fields);
        chunk_fields(last, before);
        before[0] += before[1]; /* it starts soon after the last one ends */
        put_differences(fields, before, CHUNK_FIELDS, out);
        for (size_t column = 0; column < columns; column++) {
            stats_fields(kept, column, fields);
            stats_fields(last, column, before);
            put_differences(fields, before, STATS_FIELDS, out);
        }
        last = kept;
    }
}

size_t tc_chunk_run_count(tc_bytes *in, size_t columns)
{
    const uint64_t count = tc_bytes_varint(in);
    in->failed |= count == 0 || count > tc_bytes_left(in) / (CHUNK_FIELDS + columns * STATS_FIELDS);
    return in->failed ? 0 : count;
}

static void add_differences(tc_bytes *in, uint64_t *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fields[i] += tc_bytes_zigzag(in);
}

static bool take_chunk(tc_bytes *in, const tc_kept_chunk *last, tc_kept_chunk *out)
{
    uint64_t fields[CHUNK_FIELDS];
    chunk_fields(last, fields);
    fields[0] += fields[1];
    add_differences(in, fields, CHUNK_FIELDS);
    out->chunk = (tc_chunk){.first_time = (int64_t)fields[0],
                            .last_time = (int64_t)(fields[0] + fields[1]),
                            .largest_step = fields[2],
                            .rows = (uint16_t)fields[3],
                            .has_repeats = fields[4] != 0};
    out->length = (uint32_t)fields[5];
    return out->chunk.first_time <= out->chunk.last_time && out->chunk.rows > 0 &&
           out->chunk.rows <= TC_CHUNK_MAX_ROWS && out->length > 0;
}

static bool take_stats(tc_bytes *in, const tc_kept_chunk *last, size_t column, tc_kept_chunk *out)
{
    uint64_t fields[STATS_FIELDS];
    stats_fields(last, column, fields);
    add_differences(in, fields, STATS_FIELDS);
    fields[STATS_FIELDS - 1] = __builtin_bswap64(fields[STATS_FIELDS - 1]);
    double reals[4];
    memcpy(reals, fields + STATS_FIELDS - TC_COUNT(reals), sizeof reals);
    out->stats[column] = (tc_chunk_stats){(uint32_t)fields[0],
                                          (uint32_t)fields[1],
                                          (uint32_t)fields[2],
                                          (int32_t)fields[3],
                                          (int32_t)fields[4],
                                          (int32_t)fields[5],
                                          fields[6],
                                          reals[0],
                                          reals[1],
                                          reals[2],
                                          reals[3]};
    return tc_chunk_stats_are_plausible(&out->stats[column], &out->chunk);
}

bool tc_chunk_run_decode(tc_bytes *in, size_t count, size_t columns, uint64_t rows,
                         tc_kept_chunk *out)
{
    uint64_t offset = tc_bytes_varint(in);
    const tc_kept_chunk *last = NULL;
    for (size_t i = 0; i < count; i++) {
        tc_kept_chunk *kept = tc_kept_chunk_at(out, columns, i);
        if (!take_chunk(in, last, kept))
            return false;
        for (size_t column = 0; column < columns; column++)
            if (!take_stats(in, last, column, kept))
                return false;
        kept->offset = offset;
        offset += kept->length;
        rows -= kept->chunk.rows;
        last = kept;
    }
    return !in->failed && tc_bytes_left(in) == 0 && rows == 0;
}
