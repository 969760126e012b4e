#include "exec/dimension.h"

#include "base/size.h"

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
    if ((job->bytes += tc_batch_bytes(rows) + rows->rows * sizeof(uint32_t)) <= job->limit)
        return tc_spool_append(job->spool, position, rows, err);
    tc_error_set(err, TC_ERR_LIMIT, "the table that this join holds in memory is larger than %s",
                 tc_size_print(job->limit).text);
    tc_error_hint(err,
                  "filter or aggregate it first, or put the larger table on the left; the "
                  "limit is a quarter of --memory-limit, and at most %s",
                  tc_size_print(TC_MAX_DIMENSION_BYTES).text);
    err->sql_position = job->join->sql_position;
    return TC_ERR_LIMIT;
}

tc_status tc_dimension_collect(tc_context *context, const tc_join *join, tc_source *rows,
                               tc_spool **out, tc_error *err)
{
    *out = NULL;
    collection job = {join, NULL,
                      TC_MIN(tc_memory_limit(context->memory) / 4, TC_MAX_DIMENSION_BYTES), 0};
    TC_TRY(tc_spool_create(context, rows->schema, &job.spool, err));
    const tc_status status = tc_source_drain(context, rows, (tc_sink){keep_batch, NULL, &job}, err);
    if (status != TC_OK) {
        tc_spool_destroy(job.spool);
        return status;
    }
    tc_spool_seal(job.spool);
    *out = job.spool;
    return TC_OK;
}

static tc_status load_rows(tc_dimension *self, tc_context *context, tc_source *source,
                           tc_error *err)
{
    tc_spool *spool;
    TC_TRY(tc_dimension_collect(context, self->join, source, &spool, err));
    const size_t count = tc_spool_rows(spool);
    tc_status status = tc_builder_init(&self->rows, context->memory, source->schema, err);
    if (status == TC_OK)
        status = tc_builder_reserve(&self->rows, count + 1, err);
    if (status == TC_OK)
        status = tc_spool_copy(spool, &self->rows, err);
    tc_spool_destroy(spool);
    for (size_t i = 0;
         status == TC_OK && self->join->kind != TC_JOIN_INNER && i < source->schema->count; i++)
        tc_builder_put_null(&self->rows, i, count);
    return status;
}

static bool has_null(const tc_batch *keys, size_t row)
{
    bool found = false;
    for (size_t i = 0; i < keys->width; i++)
        found |= tc_vector_is_null(&keys->columns[i], row);
    return found;
}

/* What computing the keys of all rows needs for a while. */
typedef struct {
    tc_program program;
    tc_evaluator *evaluator;
    tc_builder keys;
    uint32_t *numbers; /* by row; TC_NO_KEY for a key with a NULL, which equals nothing */
} keying;

static tc_status compute_keys(tc_dimension *self, keying *job, tc_error *err)
{
    const tc_batch *rows = &self->rows.batch;
    tc_batch slice = {.columns = tc_arena_alloc(&self->arena, rows->width, sizeof(tc_vector), err)};
    if (!slice.columns)
        return TC_ERR_MEMORY;
    TC_TRY(tc_program_compile(self->join->keys, self->join->key_count, &self->arena, &job->program,
                              err));
    TC_TRY(tc_builder_init(&job->keys, self->context->memory, &self->key_schema, err));
    TC_TRY(tc_evaluator_create(self->context, &job->program, TC_KERNEL_ROWS, &job->evaluator, err));
    for (size_t first = 0; first < rows->rows; first += slice.rows) {
        tc_batch_slice(rows, first, TC_MIN(rows->rows - first, TC_KERNEL_ROWS), &slice);
        const tc_batch *keys = &job->keys.batch;
        TC_TRY(tc_context_check(self->context, err));
        TC_TRY(tc_evaluator_run(job->evaluator, &slice, &job->keys, err));
        TC_TRY(job->numbers ? tc_key_table_add(self->numbers, keys, job->numbers + first, err)
                            : tc_builder_append(&self->indexed, keys, 0, keys->rows, err));
        for (size_t row = 0; job->numbers && row < keys->rows; row++)
            if (has_null(keys, row))
                job->numbers[first + row] = TC_NO_KEY;
    }
    return TC_OK;
}

static tc_status build_index(tc_dimension *self, keying *job, tc_error *err)
{
    const tc_function *predicate = self->join->indexed->function;
    TC_TRY(tc_builder_init(&self->indexed, self->context->memory, &self->key_schema, err));
    TC_TRY(compute_keys(self, job, err));
    const tc_candidate_request request = {self->context, predicate->variant,
                                          self->join->indexed_argument, self->indexed.batch.columns,
                                          self->indexed.batch.rows};
    tc_candidate_index *index;
    TC_TRY(predicate->build_index(&request, &index, err));
    self->index = index;
    return TC_OK;
}

/* A counting sort, so the rows of one key keep their order. */
static tc_status build_hash(tc_dimension *self, keying *job, tc_error *err)
{
    const size_t rows = self->rows.batch.rows;
    tc_memory *memory = self->context->memory;
    if (!(job->numbers = tc_alloc_zeroed(memory, rows, sizeof *job->numbers, err)))
        return TC_ERR_MEMORY;
    size_t key_count = 1;
    if (self->join->key_count > 0) {
        TC_TRY(tc_key_table_create(memory, &self->key_schema, &self->numbers, err));
        TC_TRY(compute_keys(self, job, err));
        key_count = tc_key_table_keys(self->numbers)->rows;
    }
    if (!(self->starts = tc_arena_alloc(&self->arena, key_count + 2, sizeof(uint32_t), err)) ||
        !(self->members = tc_arena_alloc(&self->arena, rows, sizeof(uint32_t), err)))
        return TC_ERR_MEMORY;
    for (size_t row = 0; row < rows; row++)
        if (job->numbers[row] != TC_NO_KEY)
            self->starts[job->numbers[row] + 2]++;
    for (size_t key = 0; key < key_count; key++)
        self->starts[key + 2] += self->starts[key + 1];
    for (uint32_t row = 0; row < rows; row++)
        if (job->numbers[row] != TC_NO_KEY)
            self->members[self->starts[job->numbers[row] + 1]++] = row;
    return TC_OK;
}

static tc_status prepare_search(tc_dimension *self, tc_error *err)
{
    const tc_join *join = self->join;
    tc_field *fields = tc_arena_alloc(&self->arena, join->key_count, sizeof *fields, err);
    if (!fields)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < join->key_count; i++)
        fields[i].type = join->keys[i]->type;
    self->key_schema = (tc_schema){join->key_count, fields};
    TC_TRY(tc_program_compile(join->probes, join->key_count, &self->arena, &self->probes, err));
    keying job = {0};
    const tc_status status = (join->indexed ? build_index : build_hash)(self, &job, err);
    tc_evaluator_destroy(job.evaluator);
    tc_builder_release(&job.keys);
    tc_free(job.numbers);
    return status;
}

tc_status tc_dimension_create(tc_context *context, const tc_join *join, tc_source *rows,
                              tc_dimension **out, tc_error *err)
{
    *out = NULL;
    tc_dimension *self = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (tc_dimension){context, join, .arena.memory = context->memory};
    tc_status status = load_rows(self, context, rows, err);
    if (status == TC_OK)
        status = prepare_search(self, err);
    if (status == TC_OK)
        *out = self;
    else
        tc_dimension_destroy(self);
    return status;
}

void tc_dimension_destroy(tc_dimension *dimension)
{
    if (!dimension)
        return;
    if (dimension->index)
        dimension->index->destroy(dimension->index);
    tc_builder_release(&dimension->indexed);
    tc_key_table_destroy(dimension->numbers);
    tc_builder_release(&dimension->rows);
    tc_arena_release(&dimension->arena);
    tc_free(dimension);
}
