/* Sampling a long series without moving it.
 *
 * A fragment that meets many rows of one partition in time order cuts them into chunks, keeps
 * those, and sends the reducer only their statistics (chunk_writer.h). The reducer collects the
 * statistics of all fragments (chunk_directory.h), and lays the chunks out by time, with the rows
 * that came as usual, the loose rows, between them (chunked_partition.h). The samplers read that as
 * they read a stored table, so only the chunks that can hold a pick or a bucket's edge are fetched.
 * Chunks that share a time with each other or with a loose row are fetched whole and sorted.
 *
 * Invariant: the reducer still sees the whole partition, in order, before it samples. Which rows
 * are kept depends on timing, but changes only the cost.
 *
 * This file has what both sides share: a chunk's record, and a run of them as bytes. */
#pragma once
#include "base/buffer.h"
#include "data/batch.h"
#include "sample/chunk.h"
#include "store/codec/bytes.h"

#define TC_SHUFFLE_CHUNK_ROWS 512

typedef struct {
    tc_chunk chunk;
    uint64_t offset; /* of its packed rows, in the holder's byte store */
    uint32_t length;
    uint8_t holder;
    bool is_here;           /* the offset is in this worker's store */
    bool is_wanted;         /* it is on the list for the next fetch */
    bool is_checked;        /* its rows are known to agree with this record */
    tc_chunk_stats stats[]; /* of the columns from 1 on, as many as the function uses */
} tc_kept_chunk;

static inline size_t tc_kept_chunk_size(size_t columns)
{
    return sizeof(tc_kept_chunk) + columns * sizeof(tc_chunk_stats);
}

static inline tc_kept_chunk *tc_kept_chunk_at(tc_kept_chunk *first, size_t columns, size_t number)
{
    return (void *)((char *)first + number * tc_kept_chunk_size(columns));
}

/* The statistics that are sent for one column of the chunk's rows. Without `has_sums` only the
 * counts and the box are set, which halves their bytes. */
tc_chunk_stats tc_kept_chunk_stats(const tc_chunk *chunk, const tc_batch *rows, size_t column,
                                   bool has_sums);

/* At least the memory that a reducer needs for a run of so many chunks, with a key of that size. */
size_t tc_chunk_run_cost(size_t count, size_t columns, size_t key_bytes);

/* A run is chunks of one partition that rise in time and lie one after another in a store. Appends
 * to `out`; check it afterwards. */
void tc_chunk_run_encode(tc_kept_chunk *chunks, size_t count, size_t columns, tc_buffer *out);

/* The bytes are not trusted. Reads the number of chunks, or sets in->failed. */
size_t tc_chunk_run_count(tc_bytes *in, size_t columns);
/* Reads the rest into zeroed records. False unless all is plausible, and they hold `rows` rows. */
bool tc_chunk_run_decode(tc_bytes *in, size_t count, size_t columns, uint64_t rows,
                         tc_kept_chunk *out);
