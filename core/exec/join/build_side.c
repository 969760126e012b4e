#include "exec/join/build_side.h"

#include "base/memory_gate.h"
#include "base/text/size.h"
#include "plan/join.h"

#define PLACES_PER_ROW 4
#define SPARE_PLACES 16384
/* A row's hash, its slots in a table that has just doubled, its number and its place in a list. */
#define INDEX_BYTES_PER_ROW 64

typedef struct {
    const tc_join *join;
    tc_spool *spool;
    size_t limit;
    _Atomic size_t bytes;
} collection;

static tc_status keep_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    (void)lane;
    collection *job = self;
    *enough = false;
    const size_t bytes = tc_batch_bytes(rows) + rows->rows * sizeof(uint32_t);
    if (atomic_fetch_add(&job->bytes, bytes) + bytes <= job->limit || tc_join_is_hashed(job->join))
        return tc_spool_append(job->spool, position, rows, err);
    tc_error_set(err, TC_ERR_LIMIT, "the table that this join holds in memory is larger than %s",
                 tc_size_print(job->limit).text);
    tc_error_hint(err,
                  "join by an equality, filter it first, or put the larger table on the left; the "
                  "limit is a quarter of --memory-limit, and at most %s",
                  tc_size_print(TC_MAX_BUILD_SIDE_BYTES).text);
    err->sql_position = job->join->sql_position;
    return TC_ERR_LIMIT;
}

tc_status tc_build_side_collect(tc_context *context, const tc_join *join, tc_source *rows,
                                tc_build_rows *out, tc_error *err)
{
    *out = (tc_build_rows){0};
    collection job = {join, NULL,
                      TC_MIN(tc_memory_ceiling(context->memory) / 4, TC_MAX_BUILD_SIDE_BYTES), 0};
    TC_TRY(tc_spool_create(context, rows->schema, &job.spool, err));
    const tc_status status = tc_source_drain(context, rows, (tc_sink){keep_batch, NULL, &job}, err);
    if (status != TC_OK) {
        tc_spool_destroy(job.spool);
        return status;
    }
    tc_spool_seal(job.spool);
    *out = (tc_build_rows){job.spool, job.bytes};
    return TC_OK;
}

/* The keys are computed into a batch, and copied into a table that grows by doubling. Long strings
 * among them may be all of the rows' bytes. */
uint64_t tc_build_side_bytes(const tc_join *join, uint64_t rows, uint64_t bytes)
{
    uint64_t key_bytes = 0;
    bool has_strings = false;
    for (size_t i = 0; i < join->key_count; i++) {
        key_bytes += tc_type_of(join->keys[i]->type)->width;
        has_strings |= tc_type_is_variable(join->keys[i]->type);
    }
    return bytes * (has_strings ? 3 : 1) + rows * (3 * key_bytes + INDEX_BYTES_PER_ROW);
}

static tc_status load_rows(tc_build_side *self, tc_run run, tc_error *err)
{
    const tc_schema *schema = tc_spool_schema(run.spool);
    tc_spool_reader *reader;
    TC_TRY(tc_builder_init(&self->rows, self->context->memory, schema, err));
    TC_TRY(tc_builder_reserve(&self->rows, run.count + 1, err));
    TC_TRY(tc_spool_reader_create(run.spool, NULL, 0, &reader, err));
    tc_status status = TC_OK;
    while (status == TC_OK && self->rows.batch.rows < run.count) {
        const tc_batch *rows;
        const uint64_t row = run.first + self->rows.batch.rows;
        uint64_t first;
        if ((status = tc_spool_read(reader, row, &rows, &first, err)) == TC_OK)
            status =
                tc_builder_append(&self->rows, rows, row - first,
                                  TC_MIN(first + rows->rows, run.first + run.count) - row, err);
    }
    tc_spool_reader_destroy(reader);
    for (size_t i = 0; status == TC_OK && self->join->kind != TC_JOIN_INNER && i < schema->count;
         i++)
        tc_builder_put_null(&self->rows, i, run.count);
    return status;
}

static tc_status compute_keys(tc_build_side *self, tc_error *err)
{
    const tc_batch *rows = &self->rows.batch;
    tc_memory *memory = self->context->memory;
    tc_batch slice = {.columns = tc_arena_alloc(&self->arena, rows->width, sizeof(tc_vector), err)};
    if (!slice.columns)
        return TC_ERR_MEMORY;
    tc_program program;
    tc_evaluator *evaluator;
    tc_builder part;
    TC_TRY(tc_builder_init(&self->keys, memory, &self->key_schema, err));
    TC_TRY(tc_builder_reserve(&self->keys, rows->rows, err));
    TC_TRY(
        tc_program_compile(self->join->keys, self->join->key_count, &self->arena, &program, err));
    TC_TRY(tc_evaluator_create(self->context, &program, TC_KERNEL_ROWS, &evaluator, err));
    tc_status status = tc_builder_init(&part, memory, &self->key_schema, err);
    for (size_t first = 0; status == TC_OK && first < rows->rows; first += slice.rows) {
        tc_batch_slice(rows, first, TC_MIN(rows->rows - first, TC_KERNEL_ROWS), &slice);
        if ((status = tc_context_check(self->context, err)) == TC_OK &&
            (status = tc_evaluator_run(evaluator, &slice, &part, err)) == TC_OK)
            status = tc_builder_append(&self->keys, &part.batch, 0, slice.rows, err);
    }
    tc_builder_release(&part);
    tc_evaluator_destroy(evaluator);
    return status;
}

static tc_status build_index(tc_build_side *self, tc_error *err)
{
    const tc_function *predicate = self->join->indexed->function;
    const tc_candidate_request request = {self->context, predicate->variant,
                                          self->join->indexed_argument, self->keys.batch.columns,
                                          self->keys.batch.rows};
    tc_candidate_index *index;
    TC_TRY(predicate->build_index(&request, &index, err));
    self->index = index;
    return TC_OK;
}

/* Sets `lowest` and `number_count` if a table with a place for every integer would be small. */
static bool find_narrow_range(tc_build_side *self)
{
    const tc_batch *keys = &self->keys.batch;
    const tc_type_info *type = tc_type_of(keys->columns->type);
    if (keys->width > 1 || type->family != TC_FAMILY_INTEGER || self->join->matches_nulls[0])
        return false;
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (size_t row = 0; row < keys->rows; row++) {
        if (tc_vector_is_null(keys->columns, row))
            continue;
        const int64_t key = tc_integer_load(tc_vector_at(keys->columns, row), type->width);
        low = TC_MIN(low, key);
        high = TC_MAX(high, key);
    }
    if (low > high || (uint64_t)high - (uint64_t)low > PLACES_PER_ROW * keys->rows + SPARE_PLACES)
        return false;
    self->lowest = low;
    self->number_count = (size_t)(high - low) + 1;
    return true;
}

static inline void subtract_lowest(const tc_build_side *self, const char *values, size_t width,
                                   size_t rows, uint32_t *restrict numbers)
{
    for (size_t row = 0; row < rows; row++) {
        const uint64_t number =
            (uint64_t)tc_integer_load(values + row * width, width) - (uint64_t)self->lowest;
        numbers[row] = (uint32_t)TC_MIN(number, self->number_count);
    }
}

/* A key with a NULL equals nothing, unless the join compares it by IS NOT DISTINCT FROM. */
static void pass_over_nulls(const tc_build_side *self, const tc_batch *keys, uint32_t *numbers)
{
    for (size_t i = 0; i < keys->width; i++) {
        const uint8_t *nulls = self->join->matches_nulls[i] ? NULL : keys->columns[i].nulls;
        for (size_t row = 0; nulls && row < keys->rows; row++)
            numbers[row] = nulls[row] ? (uint32_t)self->number_count : numbers[row];
    }
}

void tc_build_side_number_keys(const tc_build_side *build_side, const tc_batch *keys,
                               uint32_t *numbers)
{
    if (build_side->numbers) {
        tc_key_table_find(build_side->numbers, keys, numbers);
        for (size_t row = 0; row < keys->rows; row++)
            numbers[row] = TC_MIN(numbers[row], (uint32_t)build_side->number_count);
    } else {
        TC_BY_WIDTH(tc_type_of(keys->columns->type)->width,
                    subtract_lowest(build_side, keys->columns->values, WIDTH, keys->rows, numbers));
    }
    pass_over_nulls(build_side, keys, numbers);
}

/* `numbers` is zeroed. */
static tc_status number_rows(tc_build_side *self, uint32_t *numbers, tc_error *err)
{
    const tc_batch *keys = &self->keys.batch;
    self->number_count = 1;
    if (self->join->key_count == 0)
        return TC_OK;
    if (find_narrow_range(self)) {
        tc_build_side_number_keys(self, keys, numbers);
        return TC_OK;
    }
    TC_TRY(tc_key_table_create(self->context->memory, &self->key_schema, &self->numbers, err));
    TC_TRY(tc_key_table_add(self->numbers, keys, numbers, err));
    self->number_count = tc_key_table_keys(self->numbers)->rows;
    pass_over_nulls(self, keys, numbers);
    return TC_OK;
}

static tc_status list_members(tc_build_side *self, const uint32_t *numbers, tc_error *err)
{
    const size_t rows = self->rows.batch.rows, count = self->number_count;
    uint32_t *places = tc_arena_alloc(&self->arena, count + 3, sizeof *places, err);
    if (!places)
        return TC_ERR_MEMORY;
    bool has_repeats = false;
    for (size_t row = 0; row < rows; row++)
        if (numbers[row] < count)
            has_repeats |= places[numbers[row] + 2]++ > 0;
    if (!has_repeats) {
        self->members = memset(places, 0xff, (count + 1) * sizeof *places);
        for (uint32_t row = 0; row < rows; row++)
            self->members[numbers[row]] = row;
        self->members[count] = TC_NO_KEY;
        return TC_OK;
    }
    /* A counting sort, so the rows of one key keep their order. */
    self->starts = places;
    if (!(self->members = tc_arena_alloc(&self->arena, rows, sizeof *self->members, err)))
        return TC_ERR_MEMORY;
    for (size_t number = 0; number < count; number++)
        places[number + 2] += places[number + 1];
    for (uint32_t row = 0; row < rows; row++)
        if (numbers[row] < count)
            self->members[places[numbers[row] + 1]++] = row;
    return TC_OK;
}

static tc_status group_rows(tc_build_side *self, tc_error *err)
{
    uint32_t *numbers =
        tc_alloc_zeroed(self->context->memory, self->rows.batch.rows, sizeof *numbers, err);
    tc_status status = numbers ? number_rows(self, numbers, err) : TC_ERR_MEMORY;
    tc_builder_release(&self->keys);
    if (status == TC_OK)
        status = list_members(self, numbers, err);
    tc_free(numbers);
    return status;
}

tc_status tc_build_side_index(tc_build_side *build_side, tc_error *err)
{
    tc_build_side *self = build_side;
    const tc_join *join = self->join;
    tc_field *fields = tc_arena_alloc(&self->arena, join->key_count, sizeof *fields, err);
    if (!fields)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < join->key_count; i++)
        fields[i].type = join->keys[i]->type;
    self->key_schema = (tc_schema){join->key_count, fields};
    TC_TRY(tc_program_compile(join->probes, join->key_count, &self->arena, &self->probes, err));
    if (join->key_count > 0)
        TC_TRY(compute_keys(self, err));
    return join->indexed ? build_index(self, err) : group_rows(self, err);
}

tc_status tc_build_side_load(tc_context *context, const tc_join *join, tc_run rows,
                             tc_build_side **out, tc_error *err)
{
    *out = NULL;
    tc_build_side *self = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (tc_build_side){context, join, .arena.memory = context->memory};
    const tc_status status = load_rows(self, rows, err);
    if (status == TC_OK)
        *out = self;
    else
        tc_build_side_destroy(self);
    return status;
}

void tc_build_side_destroy(tc_build_side *build_side)
{
    if (!build_side)
        return;
    if (build_side->index)
        build_side->index->destroy(build_side->index);
    tc_builder_release(&build_side->keys);
    tc_key_table_destroy(build_side->numbers);
    tc_builder_release(&build_side->rows);
    tc_arena_release(&build_side->arena);
    tc_free(build_side);
}
