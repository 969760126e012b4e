/* row_number, rank, dense_rank, percent_rank, cume_dist and ntile. */
#include "exec/window/evaluator.h"

typedef struct {
    tc_window_evaluator base;
    const tc_window_rows *rows;
    const tc_window_call *call;
} ranking;

/* The first buckets each take one of the rows that are left over. */
static int32_t find_bucket(uint64_t row, uint64_t rows, uint64_t buckets)
{
    const uint64_t size = rows / buckets, larger = rows % buckets;
    return (int32_t)(row < larger * (size + 1) ? row / (size + 1) : (row - larger) / size) + 1;
}

static tc_status compute(tc_window_evaluator *base, const tc_window_step *step, bool is_fresh,
                         tc_window_output out, tc_error *err)
{
    (void)is_fresh, (void)err;
    const ranking *self = (ranking *)base;
    const tc_window_kind kind = self->call->kind;
    const uint64_t rows = self->rows->count;
    void *cells = tc_window_output_cells(out, step);
    for (size_t i = 0; i < step->count; i++) {
        const uint64_t row = step->first + i;
        if (kind == TC_WINDOW_ROW_NUMBER)
            ((uint64_t *)cells)[i] = row + 1;
        else if (kind == TC_WINDOW_RANK)
            ((uint64_t *)cells)[i] = step->peer_starts[i] + 1;
        else if (kind == TC_WINDOW_DENSE_RANK)
            ((uint64_t *)cells)[i] = step->groups[i] + 1;
        else if (kind == TC_WINDOW_PERCENT_RANK)
            ((double *)cells)[i] = (double)step->peer_starts[i] / (double)TC_MAX(rows - 1, 1);
        else if (kind == TC_WINDOW_CUME_DIST)
            ((double *)cells)[i] = (double)step->peer_ends[i] / (double)rows;
        else
            ((int32_t *)cells)[i] = find_bucket(row, rows, (uint64_t)self->call->number);
    }
    return TC_OK;
}

tc_status tc_ranking_create(tc_window_rows *rows, const tc_window_call *call,
                            tc_window_evaluator **out, tc_error *err)
{
    ranking *self = tc_arena_alloc(&rows->arena, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (ranking){{.compute = compute}, rows, call};
    *out = &self->base;
    return TC_OK;
}
