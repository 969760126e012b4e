/* Rows are added in steps. Each step computes the rows' partitions and shards, groups the rows by
 * both with stable counting sorts, and appends each group as one run. So the rows of a place keep
 * the order in which they came. */
#include "store/write/write_buffer.h"

#include "store/table/partitioning.h"
#include "store/write/counting_sort.h"

#define STEP_ROWS 8192
#define SMALL_LOAD_ROWS 65536

_Static_assert(STEP_ROWS >= TC_MAX_SHARDS, "`ends` has room for every shard");

typedef struct tc_write_buffer_scratch {
    int64_t numbers[TC_MAX_PARTITION_LEVELS][STEP_ROWS];
    uint8_t nulls[TC_MAX_PARTITION_LEVELS][STEP_ROWS];
    uint64_t hashes[STEP_ROWS];
    uint32_t shards[STEP_ROWS], partition_ids[STEP_ROWS], ends[STEP_ROWS];
    uint32_t by_shard[STEP_ROWS], by_place[STEP_ROWS];
    tc_vector columns[]; /* of the step's rows */
} scratch;

tc_status tc_write_buffer_init(tc_write_buffer *buffer, tc_memory *memory,
                               const tc_table_definition *definition, size_t expected_rows,
                               tc_error *err)
{
    tc_field numbers[TC_MAX_PARTITION_LEVELS];
    for (size_t i = 0; i < TC_COUNT(numbers); i++)
        numbers[i] = (tc_field){"", TC_TYPE(INT64)};
    *buffer = (tc_write_buffer){.definition = definition, .expected_rows = expected_rows};
    TC_TRY(tc_builder_init(&buffer->rows, memory, &definition->schema, err));
    TC_TRY(tc_key_table_create(memory, &(tc_schema){definition->level_count, numbers},
                               &buffer->partitions, err));
    buffer->scratch = tc_alloc_zeroed(
        memory, 1, sizeof(scratch) + definition->schema.count * sizeof(tc_vector), err);
    return buffer->scratch ? TC_OK : TC_ERR_MEMORY;
}

void tc_write_buffer_release(tc_write_buffer *buffer)
{
    tc_builder_release(&buffer->rows);
    tc_key_table_destroy(buffer->partitions);
    tc_free(buffer->runs);
    tc_free(buffer->scratch);
    *buffer = (tc_write_buffer){0};
}

tc_status tc_check_not_null(const tc_table_definition *definition, const tc_batch *rows,
                            tc_error *err)
{
    for (size_t i = 0; i < definition->not_null_count; i++) {
        const uint8_t *nulls = rows->columns[definition->not_null[i]].nulls;
        if (nulls && memchr(nulls, 1, rows->rows))
            return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_NOT_NULL_VIOLATION,
                              "column \"%s\" of \"%s\" is NOT NULL, but got a NULL",
                              definition->schema.fields[definition->not_null[i]].name,
                              definition->name);
    }
    return TC_OK;
}

static void find_shards(const tc_table_definition *definition, const tc_batch *rows, scratch *work)
{
    memset(work->hashes, 0, rows->rows * sizeof *work->hashes);
    for (size_t i = 0; i < definition->distribution_count; i++)
        tc_shard_hash(&rows->columns[definition->distribution[i]], rows->rows, work->hashes);
    for (size_t row = 0; row < rows->rows; row++)
        work->shards[row] = tc_shard_of(work->hashes[row], definition->shard_count);
}

/* Numbers the rows' partitions in buffer->partitions. */
static tc_status find_partitions(tc_write_buffer *buffer, const tc_batch *rows, tc_error *err)
{
    const tc_table_definition *definition = buffer->definition;
    scratch *work = buffer->scratch;
    tc_vector numbers[TC_MAX_PARTITION_LEVELS];
    bool is_one = true;
    for (size_t i = 0; i < definition->level_count; i++) {
        const tc_vector *values = &rows->columns[definition->levels[i].column];
        TC_TRY(tc_partitions_assign(definition, &definition->levels[i], values, rows->rows,
                                    work->numbers[i], work->nulls[i], err));
        uint8_t *nulls = memchr(work->nulls[i], 1, rows->rows) ? work->nulls[i] : NULL;
        numbers[i] = (tc_vector){TC_TYPE(INT64), work->numbers[i], nulls};
        is_one &= !nulls && memcmp(work->numbers[i], work->numbers[i] + 1,
                                   (rows->rows - 1) * sizeof(int64_t)) == 0;
    }
    const tc_batch keys = {is_one ? 1 : rows->rows, definition->level_count, numbers};
    memset(work->partition_ids, 0, rows->rows * sizeof *work->partition_ids);
    tc_key_table_clear(buffer->partitions);
    return tc_key_table_add(buffer->partitions, &keys, work->partition_ids, err);
}

static tc_status add_run(tc_write_buffer *buffer, uint64_t position, uint32_t row, size_t first,
                         size_t count, tc_error *err)
{
    const tc_batch *partitions = tc_key_table_keys(buffer->partitions);
    const uint32_t id = buffer->scratch->partition_ids[row];
    tc_write_buffer_run run = {.place.shard = buffer->scratch->shards[row],
                               .position = position,
                               .rows = &buffer->rows.batch,
                               .first = (uint32_t)first,
                               .count = (uint32_t)count};
    for (size_t i = 0; i < partitions->width; i++)
        run.place.partitions[i] =
            (tc_partition_id){((const int64_t *)partitions->columns[i].values)[id],
                              tc_vector_is_null(&partitions->columns[i], id)};
    TC_TRY(tc_grow(buffer->rows.strings.memory, &buffer->runs, &buffer->run_capacity,
                   buffer->run_count + 1, sizeof run, err));
    buffer->runs[buffer->run_count++] = run;
    return TC_OK;
}

static tc_status add_step(tc_write_buffer *buffer, uint64_t position, const tc_batch *rows,
                          tc_error *err)
{
    scratch *work = buffer->scratch;
    const size_t start = buffer->rows.batch.rows, count = rows->rows;
    const uint32_t *order = NULL;
    TC_TRY(find_partitions(buffer, rows, err));
    if (buffer->definition->shard_count > 1) {
        find_shards(buffer->definition, rows, work);
        tc_counting_sort(work->shards, buffer->definition->shard_count, NULL, count, work->ends,
                         work->by_shard);
        order = work->by_shard;
    }
    const size_t partition_count = tc_key_table_keys(buffer->partitions)->rows;
    if (partition_count > 1) {
        tc_counting_sort(work->partition_ids, partition_count, order, count, work->ends,
                         work->by_place);
        order = work->by_place;
    }
    if (!order) {
        TC_TRY(tc_builder_append(&buffer->rows, rows, 0, count, err));
        return add_run(buffer, position, 0, start, count, err);
    }
    TC_TRY(tc_builder_append_picked(&buffer->rows, rows, order, count, err));
    for (size_t first = 0, end = 0; first < count; first = end) {
        const uint32_t row = order[first];
        while (end < count && work->shards[order[end]] == work->shards[row] &&
               work->partition_ids[order[end]] == work->partition_ids[row])
            end++;
        TC_TRY(add_run(buffer, position, row, start + first, end - first, err));
    }
    return TC_OK;
}

tc_status tc_write_buffer_add(tc_write_buffer *buffer, uint64_t position, const tc_batch *rows,
                              tc_error *err)
{
    const size_t needed = buffer->rows.batch.rows + rows->rows;
    TC_TRY(tc_check_not_null(buffer->definition, rows, err));
    if (needed > TC_MIN(SMALL_LOAD_ROWS, buffer->expected_rows / 8))
        TC_TRY(tc_builder_reserve(&buffer->rows, buffer->expected_rows, err));
    tc_batch step = {.width = rows->width, .columns = buffer->scratch->columns};
    for (size_t first = 0; first < rows->rows; first += STEP_ROWS) {
        tc_batch_slice(rows, first, TC_MIN(STEP_ROWS, rows->rows - first), &step);
        TC_TRY(add_step(buffer, position, &step, err));
    }
    return TC_OK;
}

/* The list of runs doubles, and is copied to be sorted. */
size_t tc_write_buffer_bytes(const tc_write_buffer *buffer)
{
    return tc_builder_bytes(&buffer->rows) + 3 * buffer->run_count * sizeof *buffer->runs;
}

size_t tc_write_buffer_runs_through(const tc_write_buffer *buffer, uint64_t position)
{
    size_t count = buffer->run_count;
    while (count > 0 && buffer->runs[count - 1].position > position)
        count--;
    return count;
}

tc_status tc_write_buffer_drop(tc_write_buffer *buffer, size_t runs, tc_error *err)
{
    if (runs == 0)
        return TC_OK;
    const uint32_t dropped = buffer->runs[runs - 1].first + buffer->runs[runs - 1].count;
    const size_t left = buffer->rows.batch.rows - dropped;
    tc_builder kept;
    tc_status status =
        tc_builder_init(&kept, buffer->rows.strings.memory, &buffer->definition->schema, err);
    if (status == TC_OK)
        status = tc_builder_append(&kept, &buffer->rows.batch, dropped, left, err);
    tc_builder_clear(&buffer->rows);
    if (status == TC_OK)
        status = tc_builder_append(&buffer->rows, &kept.batch, 0, left, err);
    tc_builder_release(&kept);
    buffer->run_count -= runs;
    for (size_t i = 0; i < buffer->run_count; i++) {
        buffer->runs[i] = buffer->runs[runs + i];
        buffer->runs[i].first -= dropped;
    }
    return status;
}
