/* Every value of the ORDER BY maps to a 128-bit integer, its place, which rises along the
 * partition. The current row and the offset give a threshold, and the edge is the first row whose
 * place reaches it. Nothing is computed in the column's own type, so nothing overflows.
 *
 * As in PostgreSQL, the edge only moves forward. That matters where adding months, or days across a
 * change of the clocks, gives an earlier time for a later row. */
#include "exec/window/range_edge.h"

#include <math.h>

#include "data/numeric/decimal.h"
#include "data/time/calendar.h"
#include "data/time/interval.h"
#include "functions/time/moment.h"

#define LAST_PLACE ((__int128_t)(~(__uint128_t)0 >> 1))
#define FIRST_PLACE (-LAST_PLACE - 1)

typedef enum {
    BY_DISTANCE,
    BY_FLOAT,
    BY_CALENDAR,
} method;

struct tc_range_edge {
    tc_row_cursor current, scan;
    uint64_t row;
    tc_type type;
    tc_sort_key key;
    bool is_end;
    method method;
    __int128_t distance; /* from the current row's place to the threshold */
    tc_value offset;
    int sign; /* with which the offset is added to a value */
};

/* Rows reach it in this order: NULLs that come first, values, NULLs that come last. */
typedef struct {
    bool takes_early_nulls, takes_values, takes_late_nulls;
    __int128_t least; /* of the values that it takes */
} threshold;

static __int128_t divide(__int128_t value, int64_t unit, bool rounds_up)
{
    const __int128_t rest = value % unit;
    return value / unit + (rounds_up ? rest > 0 : -(rest < 0));
}

static void choose_method(tc_range_edge *self, int direction, const tc_zone *zone)
{
    const tc_family family = tc_type_of(self->type)->family;
    const tc_interval *interval = &self->offset.as.interval;
    if (family == TC_FAMILY_FLOAT) {
        self->method = BY_FLOAT;
    } else if (family == TC_FAMILY_INTERVAL) {
        self->distance = direction * tc_interval_nanos(interval);
    } else if (family != TC_FAMILY_TIME) {
        self->distance =
            direction * tc_int128_load(&self->offset.as, tc_type_of(self->offset.type)->width);
    } else if (interval->months ||
               (interval->days && zone && self->type.id == TC_TYPE_TIMESTAMPTZ)) {
        self->method = BY_CALENDAR;
    } else {
        self->distance = divide(direction * tc_interval_nanos(interval),
                                tc_nanos_per_unit(self->type), !self->is_end);
    }
    self->distance += self->is_end;
}

tc_status tc_range_edge_create(tc_window_rows *rows, const tc_frame_bound *bound, bool is_end,
                               tc_range_edge **out, tc_error *err)
{
    tc_range_edge *self = *out = tc_arena_alloc(&rows->arena, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    const int direction = bound->kind == TC_BOUND_PRECEDING ? -1 : 1;
    self->key = rows->spec->order.keys[0];
    self->type = rows->node->schema.fields[self->key.column].type;
    self->is_end = is_end;
    self->offset.type = tc_range_offset_type(self->type);
    if (tc_bound_has_offset(bound->kind))
        self->offset = bound->offset;
    self->sign = self->key.descending ? -direction : direction;
    choose_method(self, direction, rows->context->zone);
    TC_TRY(tc_row_cursor_init(&self->current, rows, &self->key.column, 1, err));
    return tc_row_cursor_init(&self->scan, rows, &self->key.column, 1, err);
}

static __int128_t turn(const tc_range_edge *self, __int128_t value)
{
    return self->key.descending ? ~value : value;
}

static int64_t order_double(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? INT64_MAX : bits < 0 ? -(bits & INT64_MAX) : bits;
}

static double load_float(const tc_range_edge *self, const void *cell)
{
    return self->type.id == TC_TYPE_REAL ? (double)*(const float *)cell : *(const double *)cell;
}

static __int128_t place_of(const tc_range_edge *self, const void *cell)
{
    if (self->method == BY_FLOAT)
        return turn(self, order_double(load_float(self, cell)));
    return turn(self, self->type.id == TC_TYPE_INTERVAL
                          ? tc_interval_nanos(cell)
                          : tc_int128_load(cell, tc_type_of(self->type)->width));
}

/* Whether the edge is the frame's greatest value, rather than its least. */
static bool is_upper(const tc_range_edge *self)
{
    return self->is_end != self->key.descending;
}

/* An infinite offset from the other infinity takes in every number. */
static __int128_t move_float(const tc_range_edge *self, double value)
{
    const double moved = value + self->sign * self->offset.as.float64;
    const double farthest = is_upper(self) ? (double)INFINITY : -(double)INFINITY;
    return order_double(isnan(moved) && !isnan(value) ? farthest : moved);
}

static __int128_t move_time(const tc_range_edge *self, const void *cell)
{
    const tc_zone *zone = self->current.rows->context->zone;
    const int64_t unit = tc_nanos_per_unit(self->type);
    const __int128_t nanos = tc_int128_load(cell, tc_type_of(self->type)->width) * unit;
    const __int128_t seconds = divide(nanos, TC_NANOS_PER_SECOND, false);
    tc_moment moment = {.seconds = (int64_t)seconds,
                        .nanos = (int32_t)(nanos - seconds * TC_NANOS_PER_SECOND),
                        .has_offset = self->type.id == TC_TYPE_TIMESTAMPTZ};
    if (moment.has_offset) {
        moment.offset = tc_zone_offset_at(zone, moment.seconds);
        moment.seconds += moment.offset;
    }
    if (!tc_moment_advance(&moment, self->offset.as.interval, self->sign, zone))
        return self->sign * (LAST_PLACE / 2);
    return divide(tc_moment_nanos(moment), unit, !is_upper(self));
}

static threshold threshold_of(const tc_range_edge *self, uint64_t row)
{
    const tc_row_cursor *current = &self->current;
    if (tc_row_cursor_is_null(current, row))
        return self->key.nulls_first ? (threshold){!self->is_end, true, true, FIRST_PLACE}
                                     : (threshold){false, false, !self->is_end, 0};
    const void *cell = tc_vector_at(current->columns, row - current->first);
    const __int128_t place = self->method == BY_DISTANCE ? place_of(self, cell)
                             : self->method == BY_FLOAT
                                 ? turn(self, move_float(self, load_float(self, cell)))
                                 : turn(self, move_time(self, cell));
    threshold out = {false, true, true, 0};
    if (__builtin_add_overflow(place, self->distance, &out.least))
        out = (threshold){false, self->distance < 0, true, FIRST_PLACE};
    return out;
}

static bool reaches(const tc_range_edge *self, const threshold *wanted)
{
    const tc_row_cursor *scan = &self->scan;
    if (tc_row_cursor_is_null(scan, self->row))
        return self->key.nulls_first ? wanted->takes_early_nulls : wanted->takes_late_nulls;
    return wanted->takes_values &&
           place_of(self, tc_vector_at(scan->columns, self->row - scan->first)) >= wanted->least;
}

static tc_status find_one(tc_range_edge *self, uint64_t row, uint64_t *out, tc_error *err)
{
    TC_TRY(tc_row_cursor_seek(&self->current, row, err));
    const threshold wanted = threshold_of(self, row);
    for (; self->row < self->scan.rows->count; self->row++) {
        TC_TRY(tc_row_cursor_seek(&self->scan, self->row, err));
        if (reaches(self, &wanted))
            break;
    }
    *out = self->row;
    return TC_OK;
}

/* The usual case: rising 64-bit values without NULLs. Finds the edges of up to `count` rows for as
 * long as both cursors stay in their blocks, and returns how many. */
static size_t find_run(tc_range_edge *self, uint64_t row, size_t count, uint64_t *out)
{
    const tc_row_cursor *current = &self->current, *scan = &self->scan;
    if (self->method != BY_DISTANCE || self->key.descending ||
        tc_type_of(self->type)->width != sizeof(int64_t) || self->row >= scan->end ||
        current->columns->nulls || scan->columns->nulls)
        return 0;
    const int64_t *from = (const int64_t *)current->columns->values + (row - current->first);
    const int64_t *values = scan->columns->values;
    const uint64_t first = scan->first, held = scan->end - first;
    const __int128_t distance = self->distance;
    uint64_t at = self->row - first;
    size_t done = 0;
    for (count = TC_MIN(count, current->end - row); done < count; out[done++] = first + at) {
        const __int128_t least = from[done] + distance;
        while (at < held && values[at] < least)
            at++;
        if (at == held)
            break;
    }
    self->row = first + at;
    return done;
}

tc_status tc_range_edge_find(tc_range_edge *edge, uint64_t first, size_t count, uint64_t *out,
                             tc_error *err)
{
    if (first == 0)
        edge->row = 0;
    for (size_t i = 0; i < count;) {
        TC_TRY(find_one(edge, first + i, &out[i], err));
        i++;
        i += find_run(edge, first + i, count - i, out + i);
    }
    return TC_OK;
}
