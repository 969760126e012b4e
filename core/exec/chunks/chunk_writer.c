/* Keeping pays only if the function leaves most chunks unread, and a fragment cannot know how long
 * a partition will be. So it sends a key's first rows, and starts to keep them once it has seen an
 * eighth of a chunk for each place that the function will look at. A wrong guess costs only the
 * statistics. Each kept key also costs the reducer some round trips, so the more keys are kept, the
 * more rows the next one must have. */
#include "exec/chunks/chunk_writer.h"

#include <pthread.h>

#include "data/batch/column_order.h"
#include "data/batch/key_table.h"
#include "exec/chunks/chunk_run.h"
#include "exec/table_functions/table_function.h"
#include "store/stats/chunk_stats.h"

#define LEAST_GROUP_ROWS (TC_SHUFFLE_CHUNK_ROWS / 4)
#define LEAST_ROWS_PER_WINDOW (4 * TC_SHUFFLE_CHUNK_ROWS)
#define SEEN_ROWS_PER_PLACE (TC_SHUFFLE_CHUNK_ROWS / 8.0)
#define SEEN_ROWS_PER_KEPT_KEY (8 * TC_SHUFFLE_CHUNK_ROWS)
#define COUNTED_KEYS 1024

/* Keys share these by hash, and a frequent one wears down the count of a rare one. */
typedef struct {
    uint64_t hash, rows;
} key_count;

typedef struct {
    tc_groups part; /* a view of some groups, or of part of one */
    tc_batch group, chunk_rows;
    tc_kept_chunk *chunks;
    size_t chunk_count, chunk_capacity;
    tc_row_packer packer;
    tc_buffer bytes;
    tc_builder sorted;
    tc_order_scratch scratch;
} writer_lane;

struct tc_chunk_writer {
    tc_context *context;
    tc_byte_store *store;
    tc_chunk_use use;
    size_t chunk_rows;
    bool keeps_all;
    tc_arena arena;
    tc_ordering order;

    pthread_mutex_t lock; /* guards the next two */
    tc_key_table *kept_keys;
    key_count counts[COUNTED_KEYS];

    writer_lane lanes[];
};

bool tc_chunks_may_be_kept(const tc_context *context, const tc_plan *node)
{
    return context->shuffle_chunk_rows != TC_CHUNKS_OFF && node->kind == TC_PLAN_TABLE_CALL &&
           tc_table_function_of(node)->chunk_use;
}

static bool make_view(tc_arena *arena, const tc_schema *schema, tc_batch *out, tc_error *err)
{
    out->columns = tc_arena_alloc(arena, schema->count, sizeof *out->columns, err);
    return out->columns != NULL;
}

static tc_status prepare(tc_chunk_writer *writer, const tc_plan *node, tc_error *err)
{
    tc_arena *arena = &writer->arena;
    tc_schema keys, rows;
    TC_TRY(tc_groups_schemas(node, arena, &keys, &rows, err));
    TC_TRY(tc_ordering_by_columns(rows.count, arena, &writer->order, err));
    for (unsigned i = 0; i < writer->context->threads; i++) {
        writer_lane *lane = &writer->lanes[i];
        lane->packer.bytes.memory = lane->bytes.memory = lane->scratch.memory = arena->memory;
        lane->packer.is_for_network = true;
        if (!make_view(arena, &keys, &lane->part.keys, err) ||
            !make_view(arena, &rows, &lane->part.rows, err) ||
            !make_view(arena, &rows, &lane->group, err) ||
            !make_view(arena, &rows, &lane->chunk_rows, err))
            return TC_ERR_MEMORY;
        TC_TRY(tc_builder_init(&lane->sorted, arena->memory, &rows, err));
    }
    return tc_key_table_create(arena->memory, &keys, &writer->kept_keys, err);
}

tc_status tc_chunk_writer_create(tc_context *context, const tc_plan *node, tc_byte_store *store,
                                 tc_chunk_writer **out, tc_error *err)
{
    tc_chunk_writer *writer = *out = tc_alloc_zeroed(
        context->memory, 1, sizeof *writer + context->threads * sizeof(writer_lane), err);
    if (!writer)
        return TC_ERR_MEMORY;
    writer->context = context;
    writer->store = store;
    writer->use = tc_table_function_of(node)->chunk_use(node);
    writer->keeps_all = context->shuffle_chunk_rows > 0;
    writer->chunk_rows =
        writer->keeps_all ? (size_t)context->shuffle_chunk_rows : TC_SHUFFLE_CHUNK_ROWS;
    writer->arena.memory = context->memory;
    writer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    const tc_status status = prepare(writer, node, err);
    if (status != TC_OK) {
        tc_chunk_writer_destroy(writer);
        *out = NULL;
    }
    return status;
}

void tc_chunk_writer_destroy(tc_chunk_writer *writer)
{
    if (!writer)
        return;
    for (unsigned i = 0; i < writer->context->threads; i++) {
        writer_lane *lane = &writer->lanes[i];
        tc_free(lane->chunks);
        tc_row_packer_release(&lane->packer);
        tc_buffer_release(&lane->bytes);
        tc_builder_release(&lane->sorted);
        tc_order_scratch_release(&lane->scratch);
    }
    tc_key_table_destroy(writer->kept_keys);
    tc_arena_release(&writer->arena);
    tc_free(writer);
}

static bool is_worth_keeping(tc_chunk_writer *writer, uint64_t hash, const tc_batch *group)
{
    const tc_chunk_use *use = &writer->use;
    const double rows = (double)group->rows;
    const double duration = (double)tc_integer_at(group->columns, group->rows - 1) -
                            (double)tc_integer_at(group->columns, 0);
    if ((use->places_per_row * rows + use->places_per_time * duration) * LEAST_ROWS_PER_WINDOW >
        rows)
        return false;
    pthread_mutex_lock(&writer->lock);
    key_count *count = &writer->counts[hash % COUNTED_KEYS];
    if (count->hash != hash && count->rows <= group->rows)
        *count = (key_count){hash, 0};
    count->rows += count->hash == hash ? group->rows : 0 - group->rows;
    const uint64_t seen = count->hash == hash ? count->rows : 0;
    const size_t kept_keys = tc_key_table_keys(writer->kept_keys)->rows;
    pthread_mutex_unlock(&writer->lock);
    return (double)seen >= use->places * SEEN_ROWS_PER_PLACE &&
           seen >= (kept_keys + 1) * SEEN_ROWS_PER_KEPT_KEY;
}

static tc_status note_kept_key(tc_chunk_writer *writer, const tc_batch *key, bool *is_new,
                               tc_error *err)
{
    uint32_t id = 0;
    pthread_mutex_lock(&writer->lock);
    const size_t known = tc_key_table_keys(writer->kept_keys)->rows;
    const tc_status status = tc_key_table_add(writer->kept_keys, key, &id, err);
    pthread_mutex_unlock(&writer->lock);
    *is_new = id == known;
    return status;
}

/* The first row from `row` on whose time is not that of the row before. */
static size_t next_new_time(const tc_vector *times, size_t row, size_t end)
{
    while (row < end && tc_integer_at(times, row) == tc_integer_at(times, row - 1))
        row++;
    return row;
}

/* Cuts the group's rows [row, end), never within one time. Leaves no chunk if they are out of
 * order, or repeat a time too often. */
static tc_status cut(const tc_chunk_writer *writer, writer_lane *lane, size_t row, size_t end,
                     bool *has_repeats, tc_error *err)
{
    const tc_vector *times = lane->group.columns;
    const size_t columns = writer->use.columns;
    lane->chunk_count = 0;
    for (size_t next; row < end; row = next) {
        TC_TRY(tc_grow(writer->context->memory, &lane->chunks, &lane->chunk_capacity,
                       lane->chunk_count + 1, tc_kept_chunk_size(columns), err));
        next = next_new_time(times, TC_MIN(row + writer->chunk_rows, end), end);
        tc_chunk *chunk = &tc_kept_chunk_at(lane->chunks, columns, lane->chunk_count++)->chunk;
        const tc_vector own = tc_vector_from(times, row);
        *chunk = (tc_chunk){.first_row = (uint32_t)row, .rows = (uint16_t)(next - row)};
        if (chunk->rows > TC_CHUNK_MAX_ROWS || !tc_chunk_measure(chunk, &own) ||
            (next < end && tc_integer_at(times, next) < chunk->last_time)) {
            lane->chunk_count = 0;
            break;
        }
        *has_repeats |= chunk->has_repeats;
    }
    return TC_OK;
}

/* Rows of one time go in the order of their other columns. */
static tc_status order_repeats(const tc_chunk_writer *writer, writer_lane *lane,
                               const tc_batch **rows, tc_error *err)
{
    if (tc_rows_are_ordered(writer->order, *rows))
        return TC_OK;
    const uint32_t *order;
    TC_TRY(tc_rows_order(writer->order, *rows, &lane->scratch, &order, err));
    TC_TRY(tc_builder_select(&lane->sorted, *rows, order, (*rows)->rows, err));
    *rows = &lane->sorted.batch;
    return TC_OK;
}

static tc_status pack_chunk(const tc_chunk_writer *writer, writer_lane *lane, tc_kept_chunk *kept,
                            tc_error *err)
{
    const tc_batch *rows = &lane->chunk_rows;
    tc_batch_slice(&lane->group, kept->chunk.first_row, kept->chunk.rows, &lane->chunk_rows);
    if (kept->chunk.has_repeats)
        TC_TRY(order_repeats(writer, lane, &rows, err));
    for (size_t i = 0; i < writer->use.columns; i++)
        kept->stats[i] = tc_kept_chunk_stats(&kept->chunk, rows, 1 + i, writer->use.uses_sums);
    const size_t start = lane->bytes.length;
    TC_TRY(tc_row_packer_pack(&lane->packer, rows, err));
    tc_packed_rows_encode(&lane->packer.packed, &lane->bytes);
    kept->length = (uint32_t)(lane->bytes.length - start);
    return tc_buffer_check(&lane->bytes, err);
}

/* These two pass on part of the lane's group, whose key is in lane->part. */

static tc_status pass_chunks(const tc_chunk_writer *writer, writer_lane *lane, size_t rows,
                             const tc_chunk_sink *sink, tc_error *err)
{
    const size_t columns = writer->use.columns;
    tc_buffer_clear(&lane->bytes);
    for (size_t i = 0; i < lane->chunk_count; i++)
        TC_TRY(pack_chunk(writer, lane, tc_kept_chunk_at(lane->chunks, columns, i), err));
    TC_TRY(tc_byte_store_append(writer->store, lane->bytes.data, lane->bytes.length,
                                &lane->chunks->offset, err));
    tc_buffer_clear(&lane->bytes);
    tc_chunk_run_encode(lane->chunks, lane->chunk_count, columns, &lane->bytes);
    TC_TRY(tc_buffer_check(&lane->bytes, err));
    const uint32_t size = (uint32_t)rows;
    const tc_groups run = {.keys = lane->part.keys,
                           .sizes = &size,
                           .rows.rows = rows,
                           .chunk_run = lane->bytes.data,
                           .chunk_run_bytes = lane->bytes.length};
    return sink->take(sink->self, &run, err);
}

static tc_status pass_loose(writer_lane *lane, size_t first, size_t end, const tc_chunk_sink *sink,
                            tc_error *err)
{
    if (first == end)
        return TC_OK;
    const uint32_t size = (uint32_t)(end - first);
    tc_batch_slice(&lane->group, first, size, &lane->part.rows);
    const tc_groups loose = {.keys = lane->part.keys, .sizes = &size, .rows = lane->part.rows};
    return sink->take(sink->self, &loose, err);
}

/* Leaves the lane without chunks unless the group's rows [*first, *end) are to be kept. Where times
 * repeat, the batches before and after may share the first and the last one, and so would spoil a
 * chunk each. The rows of those two times stay loose. */
static tc_status choose_rows(tc_chunk_writer *writer, writer_lane *lane, const tc_chunk_sink *sink,
                             size_t *first, size_t *end, tc_error *err)
{
    const tc_vector *times = lane->group.columns;
    bool has_repeats = false, is_new;
    *first = 0;
    *end = lane->group.rows;
    TC_TRY(cut(writer, lane, *first, *end, &has_repeats, err));
    if (lane->chunk_count > 0 &&
        !sink->reserve(sink->self, tc_chunk_run_cost(lane->chunk_count, writer->use.columns,
                                                     tc_batch_bytes(&lane->part.keys))))
        lane->chunk_count = 0;
    if (lane->chunk_count == 0)
        return TC_OK;
    TC_TRY(note_kept_key(writer, &lane->part.keys, &is_new, err));
    if (!is_new && !has_repeats)
        return TC_OK;
    *first = next_new_time(times, 1, *end);
    const int64_t last_time = tc_integer_at(times, *end - 1);
    while (has_repeats && *end > *first && tc_integer_at(times, *end - 1) == last_time)
        --*end;
    return cut(writer, lane, *first, *end, &has_repeats, err);
}

/* A place among the groups. */
typedef struct {
    size_t group, row;
} place;

static tc_status pass_groups(writer_lane *lane, const tc_groups *groups, place from, place to,
                             const tc_chunk_sink *sink, tc_error *err)
{
    if (from.group == to.group)
        return TC_OK;
    tc_batch_slice(&groups->keys, from.group, to.group - from.group, &lane->part.keys);
    tc_batch_slice(&groups->rows, from.row, to.row - from.row, &lane->part.rows);
    lane->part.sizes = groups->sizes + from.group;
    return sink->take(sink->self, &lane->part, err);
}

tc_status tc_chunk_writer_add(tc_chunk_writer *writer, unsigned number, const tc_groups *groups,
                              const tc_chunk_sink *sink, tc_error *err)
{
    writer_lane *lane = &writer->lanes[number];
    const size_t least_rows = writer->keeps_all ? 1 : LEAST_GROUP_ROWS;
    place passed = {0}, at = {0};
    for (; at.group < groups->keys.rows; at.row += groups->sizes[at.group++]) {
        const size_t rows = groups->sizes[at.group];
        if (rows < least_rows)
            continue;
        tc_batch_slice(&groups->rows, at.row, rows, &lane->group);
        if (!writer->keeps_all && !is_worth_keeping(writer, groups->hashes[at.group], &lane->group))
            continue;
        size_t first, end;
        tc_batch_slice(&groups->keys, at.group, 1, &lane->part.keys);
        TC_TRY(choose_rows(writer, lane, sink, &first, &end, err));
        if (lane->chunk_count == 0)
            continue;
        TC_TRY(pass_loose(lane, 0, first, sink, err));
        TC_TRY(pass_chunks(writer, lane, end - first, sink, err));
        TC_TRY(pass_loose(lane, end, rows, sink, err));
        TC_TRY(pass_groups(lane, groups, passed, at, sink, err));
        passed = (place){at.group + 1, at.row + rows};
    }
    return pass_groups(lane, groups, passed, at, sink, err);
}
