#include "exec/matcher.h"

#include <stdlib.h>

struct tc_matcher {
    const tc_dimension *dimension;
    tc_evaluator *evaluator;
    tc_builder probes;
    tc_candidate_probe *probe;
    uint32_t *scratch; /* the number of each input row's key, or one row's sorted candidates */
    size_t scratch_capacity;

    size_t rows, row;     /* of the input: all, and those whose candidates were looked up */
    const uint32_t *left; /* the candidates of the last such row that are not out yet */
    size_t left_count;
};

static tc_status start_matcher(tc_matcher *self, tc_error *err)
{
    const tc_dimension *dimension = self->dimension;
    const tc_join *join = dimension->join;
    if (join->key_count == 0)
        return TC_OK;
    /* The two arguments of an indexed predicate may differ in type. */
    const tc_schema *schema = join->indexed
                                  ? &(tc_schema){1, &(tc_field){.type = join->probes[0]->type}}
                                  : &dimension->key_schema;
    TC_TRY(tc_builder_init(&self->probes, dimension->context->memory, schema, err));
    TC_TRY(tc_evaluator_create(dimension->context, &dimension->probes, TC_BATCH_ROWS,
                               &self->evaluator, err));
    tc_candidate_probe *probe = NULL;
    if (dimension->index)
        TC_TRY(dimension->index->open_probe(dimension->index, &probe, err));
    self->probe = probe;
    return TC_OK;
}

tc_status tc_matcher_create(const tc_dimension *dimension, tc_matcher **out, tc_error *err)
{
    *out = NULL;
    tc_matcher *self = tc_alloc_zeroed(dimension->context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->dimension = dimension;
    const tc_status status = start_matcher(self, err);
    if (status == TC_OK)
        *out = self;
    else
        tc_matcher_destroy(self);
    return status;
}

void tc_matcher_destroy(tc_matcher *matcher)
{
    if (!matcher)
        return;
    if (matcher->probe)
        matcher->probe->destroy(matcher->probe);
    tc_evaluator_destroy(matcher->evaluator);
    tc_builder_release(&matcher->probes);
    tc_free(matcher->scratch);
    tc_free(matcher);
}

static tc_status make_room(tc_matcher *self, size_t count, tc_error *err)
{
    return tc_grow(self->dimension->context->memory, (void *)&self->scratch,
                   &self->scratch_capacity, count, sizeof *self->scratch, err);
}

tc_status tc_matcher_start(tc_matcher *matcher, const tc_batch *input, tc_error *err)
{
    matcher->rows = input->rows;
    matcher->row = matcher->left_count = 0;
    if (matcher->evaluator)
        TC_TRY(tc_evaluator_run(matcher->evaluator, input, &matcher->probes, err));
    if (matcher->probe)
        return TC_OK;
    TC_TRY(make_room(matcher, input->rows, err));
    if (matcher->evaluator)
        tc_dimension_number(matcher->dimension, &matcher->probes.batch, matcher->scratch);
    else
        memset(matcher->scratch, 0, input->rows * sizeof *matcher->scratch);
    return TC_OK;
}

static int compare_rows(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static tc_status search_index(tc_matcher *self, size_t row, const uint32_t **found, size_t *count,
                              tc_error *err)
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
static void match_once(tc_matcher *self, size_t limit, tc_pairs *out)
{
    const uint32_t *members = self->dimension->members, *numbers = self->scratch;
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

tc_status tc_matcher_next(tc_matcher *matcher, size_t limit, bool first_only, tc_pairs *out,
                          size_t *done, tc_error *err)
{
    const uint32_t *starts = matcher->dimension->starts, *members = matcher->dimension->members;
    if (!matcher->probe && !starts) {
        match_once(matcher, limit, out);
        *done = matcher->row;
        return TC_OK;
    }
    const uint32_t *found = matcher->left;
    uint32_t *inputs = out->inputs, *matches = out->matches;
    size_t row = matcher->row, left = matcher->left_count, count = 0;
    for (const size_t end = TC_MIN(matcher->rows, row - (left > 0) + limit);; row++) {
        for (; left > 0 && count < limit; left--, count++) {
            inputs[count] = (uint32_t)row - 1;
            matches[count] = *found++;
        }
        if (left > 0 || row == end)
            break;
        if (matcher->probe) {
            TC_TRY(search_index(matcher, row, &matcher->left, &matcher->left_count, err));
            found = matcher->left;
            left = matcher->left_count;
        } else {
            const uint32_t *range = starts + matcher->scratch[row];
            found = members + range[0];
            left = range[1] - range[0];
        }
        left = first_only ? TC_MIN(left, 1) : left;
    }
    matcher->row = row;
    matcher->left = found;
    matcher->left_count = left;
    out->count = count;
    *done = row - (left > 0);
    return TC_OK;
}
