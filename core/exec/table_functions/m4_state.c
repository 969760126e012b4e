#include "exec/table_functions/m4_state.h"

#include <float.h>
#include <math.h>

enum {
    FIRST,
    LAST,
    LOW,
    HIGH,
};

/* Compares a new row with one of the state's rows, in some columns of the payload. */
static int compare(const tc_m4_input *self, size_t first, size_t end, uint32_t row, uint32_t rival)
{
    const tc_batch *home = rival & TC_FRESH_ROW ? self->rows : self->held;
    int order = 0;
    for (size_t i = first; i < end && order == 0; i++) {
        const uint32_t column = self->binding->payload[i];
        order = tc_vector_compare(&self->rows->columns[column], row, &home->columns[column],
                                  rival & ~TC_FRESH_ROW);
    }
    return order;
}

/* In the partition's order. Of two equal rows, the fresh one is the later. */
static bool precedes(const tc_m4_input *self, uint32_t row, uint32_t rival)
{
    return compare(self, 0, self->binding->payload_count, row, rival) < 0;
}

/* For a row of the same rank as the lowest (direction -1) or the highest (1). */
static bool wins_tie(const tc_m4_input *self, size_t participant, int direction, uint32_t row,
                     uint32_t rival)
{
    const int order = direction * compare(self, participant + 1, participant + 2, row, rival);
    return order != 0 ? order > 0 : precedes(self, row, rival);
}

/* NaN and the infinities are never the lowest or the highest. */
static bool can_be_extreme(const tc_m4_input *self, size_t participant, uint32_t row)
{
    const tc_vector *values = &self->rows->columns[self->binding->payload[participant + 1]];
    if (values->type.id == TC_TYPE_DOUBLE)
        return isfinite(((const double *)values->values)[row]);
    return values->type.id != TC_TYPE_REAL || isfinite(((const float *)values->values)[row]);
}

__attribute__((noinline)) static void update(const tc_m4_input *self, size_t participant,
                                             tc_m4_state *own, uint32_t row, int64_t time)
{
    const uint64_t rank = self->rank_room[row];
    const uint32_t name = row | TC_FRESH_ROW;
    uint32_t *rows = own->rows;
    const bool is_candidate = can_be_extreme(self, participant, row);
    if (rows[FIRST] == TC_M4_NO_ROW) {
        /* Until a finite value comes, the row stands in with ranks that any finite value beats. */
        const uint64_t low = is_candidate ? rank : UINT64_MAX, high = is_candidate ? rank : 0;
        *own = (tc_m4_state){time, time, low, high, {name, name, name, name}};
        return;
    }
    if (time < own->first_time || (time == own->first_time && precedes(self, row, rows[FIRST]))) {
        own->first_time = time;
        rows[FIRST] = name;
    }
    if (time > own->last_time || (time == own->last_time && !precedes(self, row, rows[LAST]))) {
        own->last_time = time;
        rows[LAST] = name;
    }
    if (!is_candidate)
        return;
    if (rank < own->low_rank ||
        (rank == own->low_rank && wins_tie(self, participant, -1, row, rows[LOW]))) {
        own->low_rank = rank;
        rows[LOW] = name;
    }
    if (rank > own->high_rank ||
        (rank == own->high_rank && wins_tie(self, participant, 1, row, rows[HIGH]))) {
        own->high_rank = rank;
        rows[HIGH] = name;
    }
}

/* The ranks from `least` to `least + span` are those for which can_be_extreme holds. */
typedef struct {
    uint64_t least, span;
} rank_range;

static rank_range candidate_ranks(tc_type type)
{
    uint64_t ends[2];
    if (tc_type_of(type)->family != TC_FAMILY_FLOAT)
        return (rank_range){0, UINT64_MAX};
    /* A REAL has the rank of the DOUBLE that equals it. */
    tc_types[TC_TYPE_DOUBLE].rank((const double[]){-DBL_MAX, DBL_MAX}, TC_COUNT(ends), ends);
    return (rank_range){ends[0], ends[1] - ends[0]};
}

/* The usual case: a row later than all the others, which loses every tie. A series that wanders
 * sets new extremes too often and too irregularly for a branch. */
static inline void extend(tc_m4_state *own, rank_range candidates, uint32_t row, int64_t time,
                          uint64_t rank)
{
    const uint32_t name = row | TC_FRESH_ROW;
    own->last_time = time;
    own->rows[LAST] = name;
    if (__builtin_expect(rank - candidates.least > candidates.span, 0))
        return;
    const uint64_t low = own->low_rank, high = own->high_rank;
    own->rows[LOW] ^= (own->rows[LOW] ^ name) & -(uint32_t)(rank < low);
    own->rows[HIGH] ^= (own->rows[HIGH] ^ name) & -(uint32_t)(rank > high);
    own->low_rank = TC_MIN(low, rank);
    own->high_rank = TC_MAX(high, rank);
}

static inline void update_all(const tc_m4_input *self, size_t participant, const uint8_t *nulls,
                              bool has_exact_ranks)
{
    const tc_m4_input local = *self;
    const rank_range candidates =
        candidate_ranks(local.rows->columns[local.binding->payload[participant + 1]].type);
    for (uint32_t row = 0, rows = (uint32_t)local.rows->rows; row < rows; row++) {
        if (nulls && nulls[row])
            continue;
        tc_m4_state *own = local.visit_states[local.visit_of_row[row]] + participant;
        const int64_t time = local.times[row];
        if (__builtin_expect(has_exact_ranks && time > own->last_time, 1))
            extend(own, candidates, row, time, local.rank_room[row]);
        else
            update(self, participant, own, row, time);
    }
}

void tc_m4_state_update(const tc_m4_input *incoming, size_t participant)
{
    const tc_batch *rows = incoming->rows;
    const tc_vector *values = &rows->columns[incoming->binding->payload[participant + 1]];
    const tc_type_info *type = tc_type_of(values->type);
    type->rank(values->values, rows->rows, incoming->rank_room);
    /* Constants, so that the usual case gets a loop of its own. */
    if (type->has_exact_ranks && !values->nulls)
        update_all(incoming, participant, NULL, true);
    else
        update_all(incoming, participant, values->nulls, type->has_exact_ranks);
}
