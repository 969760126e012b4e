#include "exec/join/probe.h"

#include <stdlib.h>

struct tc_join_prober {
    const tc_build_side *build_side;
    tc_evaluator *evaluator;
    tc_builder probes;
    tc_candidate_probe *probe;
    uint32_t *scratch; /* the number of each input row's key, or one row's sorted candidates */
    size_t scratch_capacity;

    size_t rows, row;     /* of the input: all, and those whose candidates were looked up */
    const uint32_t *left; /* the candidates of the last such row that are not out yet */
    size_t left_count;
};

static tc_status start_prober(tc_join_prober *self, tc_error *err)
{
    const tc_build_side *build_side = self->build_side;
    const tc_join *join = build_side->join;
    if (join->key_count == 0)
        return TC_OK;
    /* The two arguments of an indexed predicate may differ in type. */
    const tc_schema *schema = join->indexed
                                  ? &(tc_schema){1, &(tc_field){.type = join->probes[0]->type}}
                                  : &build_side->key_schema;
    TC_TRY(tc_builder_init(&self->probes, build_side->context->memory, schema, err));
    TC_TRY(tc_evaluator_create(build_side->context, &build_side->probes, TC_BATCH_ROWS,
                               &self->evaluator, err));
    tc_candidate_probe *probe = NULL;
    if (build_side->index)
        TC_TRY(build_side->index->open_probe(build_side->index, &probe, err));
    self->probe = probe;
    return TC_OK;
}

tc_status tc_join_prober_create(const tc_build_side *build_side, tc_join_prober **out,
                                tc_error *err)
{
    *out = NULL;
    tc_join_prober *self = tc_alloc_zeroed(build_side->context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->build_side = build_side;
    const tc_status status = start_prober(self, err);
    if (status == TC_OK)
        *out = self;
    else
        tc_join_prober_destroy(self);
    return status;
}

void tc_join_prober_destroy(tc_join_prober *prober)
{
    if (!prober)
        return;
    if (prober->probe)
        prober->probe->destroy(prober->probe);
    tc_evaluator_destroy(prober->evaluator);
    tc_builder_release(&prober->probes);
    tc_free(prober->scratch);
    tc_free(prober);
}

static tc_status make_room(tc_join_prober *self, size_t count, tc_error *err)
{
    return tc_grow(self->build_side->context->memory, (void *)&self->scratch,
                   &self->scratch_capacity, count, sizeof *self->scratch, err);
}

tc_status tc_join_prober_start(tc_join_prober *prober, const tc_batch *input, tc_error *err)
{
    prober->rows = input->rows;
    prober->row = prober->left_count = 0;
    if (prober->evaluator)
        TC_TRY(tc_evaluator_run(prober->evaluator, input, &prober->probes, err));
    if (prober->probe)
        return TC_OK;
    TC_TRY(make_room(prober, input->rows, err));
    if (prober->evaluator)
        tc_build_side_number_keys(prober->build_side, &prober->probes.batch, prober->scratch);
    else
        memset(prober->scratch, 0, input->rows * sizeof *prober->scratch);
    return TC_OK;
}

static int compare_rows(const void *a, const void *b)
{
    return TC_THREE_WAY(*(const uint32_t *)a, *(const uint32_t *)b);
}

static tc_status search_index(tc_join_prober *self, size_t row, const uint32_t **found,
                              size_t *count, tc_error *err)
{
    const tc_vector *values = self->probes.batch.columns;
    *count = 0;
    if (!tc_vector_is_null(values, row))
        TC_TRY(self->probe->find(self->probe, values, row, found, count, err));
    if (*count < 2)
        return TC_OK;
    TC_TRY(make_room(self, *count, err));
    *found = memcpy(self->scratch, *found, *count * sizeof **found);
    qsort(self->scratch, *count, sizeof **found, compare_rows);
    return TC_OK;
}

/* Where no key has two rows. It does not branch, so the reads of a large table overlap. */
static void match_once(tc_join_prober *self, size_t limit, tc_pairs *out)
{
    const uint32_t *members = self->build_side->members, *numbers = self->scratch;
    uint32_t *inputs = out->inputs, *matches = out->matches;
    const size_t end = TC_MIN(self->rows, self->row + limit);
    size_t count = 0;
    for (size_t row = self->row; row < end; row++)
        matches[row - self->row] = members[numbers[row]];
    for (size_t row = self->row; row < end; row++) {
        inputs[count] = (uint32_t)row;
        matches[count] = matches[row - self->row];
        count += matches[count] != TC_NO_KEY;
    }
    out->count = count;
    self->row = end;
}

tc_status tc_join_prober_next(tc_join_prober *prober, size_t limit, bool first_only, tc_pairs *out,
                              size_t *done, tc_error *err)
{
    const uint32_t *starts = prober->build_side->starts, *members = prober->build_side->members;
    if (!prober->probe && !starts) {
        match_once(prober, limit, out);
        *done = prober->row;
        return TC_OK;
    }
    const uint32_t *found = prober->left;
    uint32_t *inputs = out->inputs, *matches = out->matches;
    size_t row = prober->row, left = prober->left_count, count = 0;
    for (const size_t end = TC_MIN(prober->rows, row - (left > 0) + limit);; row++) {
        for (; left > 0 && count < limit; left--, count++) {
            inputs[count] = (uint32_t)row - 1;
            matches[count] = *found++;
        }
        if (left > 0 || row == end)
            break;
        if (prober->probe) {
            TC_TRY(search_index(prober, row, &prober->left, &prober->left_count, err));
            found = prober->left;
            left = prober->left_count;
        } else {
            const uint32_t *range = starts + prober->scratch[row];
            found = members + range[0];
            left = range[1] - range[0];
        }
        left = first_only ? TC_MIN(left, 1) : left;
    }
    prober->row = row;
    prober->left = found;
    prober->left_count = left;
    out->count = count;
    *done = row - (left > 0);
    return TC_OK;
}

void tc_join_prober_skip_row(tc_join_prober *prober)
{
    prober->left_count = 0;
}
