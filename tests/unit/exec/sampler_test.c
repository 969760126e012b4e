/* LTTB and M4 against a plain model in rational arithmetic, under every instruction set. */
#include "sample/sampler.h"

#include <float.h>
#include <gmp.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "store/stats/chunk_stats.h"

#ifdef TERCET_SANITIZED
#define ROUNDS(full) ((full) / 6)
#else
#define ROUNDS(full) (full)
#endif

#define MAX_ROWS 600000
#define LANES 3

/* One series. Its values are in `integers` or `doubles`, and as stored in `cells`. */
static struct {
    size_t rows;
    tc_type type;
    bool has_nulls;
    int64_t times[MAX_ROWS], integers[MAX_ROWS], cells[MAX_ROWS];
    double doubles[MAX_ROWS];
    uint8_t nulls[MAX_ROWS];
} data;

typedef struct {
    tc_pick items[4 * MAX_ROWS];
    size_t count;
} pick_list;

static pick_list expected;
static uint64_t seed;

static int64_t below(int64_t bound)
{
    return (int64_t)test_random_below(&seed, (uint64_t)bound);
}

static double uniform(void)
{
    return (double)below(INT64_C(1) << 53) * 0x1p-53;
}

static bool is_integer(void)
{
    return tc_type_of(data.type)->family == TC_FAMILY_INTEGER;
}

static void make_times(void)
{
    static const int64_t steps[] = {1, 1, 3, 1000, 1000000007, INT64_C(1) << 40, INT64_MAX};
    const int64_t unevenness = below(4), rows = (int64_t)data.rows;
    const int64_t wanted = steps[below(TC_COUNT(steps))];
    const int64_t step = TC_MIN(wanted, INT64_MAX / 64 / rows);
    int64_t time = below(2) ? below(100) - 50 : below(INT64_MAX / 8) - INT64_MAX / 16;
    for (size_t i = 0; i < data.rows; i++) {
        data.times[i] = time;
        time += unevenness == 0 ? step * below(3) : step;
        time += unevenness == 1 && below(40) == 0 ? below(30 * step) : 0;
    }
}

static double shape_at(int64_t shape, size_t row, double previous)
{
    const double x = (double)row;
    switch (shape) {
    case 0:
        return uniform() - 0.5;
    case 1:
        return previous + uniform() - 0.5;
    case 2:
        return 0.7;
    case 3:
        return below(50) == 0 ? (double)below(4) / 10 : previous;
    case 4:
        return x / 10;
    case 5:
        return x * 3;
    case 6:
        return (double)(row % 2);
    case 7:
        return sin(x / 40);
    case 8:
        return (double)(below(5) - 2) * (below(2) ? 1 : -1);
    case 9:
        return ldexp(uniform() - 0.5, (int)below(2000) - 1000);
    case 10:
        return below(100) == 0 ? 0x1p-90 : x / 3;
    default:
        return (double)(data.times[row] - data.times[0]) / 1000;
    }
}

static void make_floats(int64_t shape)
{
    static const double scales[] = {1, 1, 1, -1, 0.001, 1e300, DBL_MAX, 1e-300, 5e-324};
    static const double offsets[] = {0, 0, 0, 20.1, -1e9, 1e17};
    static const double oddities[] = {NAN, -NAN, INFINITY, -INFINITY};
    const double scale = scales[below(TC_COUNT(scales))],
                 offset = offsets[below(TC_COUNT(offsets))];
    const int64_t odd_percent = below(4) ? 0 : below(101);
    double value = 0;
    for (size_t i = 0; i < data.rows; i++) {
        value = shape_at(shape, i, value);
        data.doubles[i] = below(100) < odd_percent ? oddities[below(4)] : value * scale + offset;
        if (data.type.id == TC_TYPE_REAL) {
            const float narrow = (float)data.doubles[i];
            data.doubles[i] = narrow;
            memcpy((char *)data.cells + i * sizeof narrow, &narrow, sizeof narrow);
        } else {
            memcpy(&data.cells[i], &data.doubles[i], sizeof(double));
        }
    }
}

static void make_integers(int64_t shape)
{
    static const uint64_t scales[] = {1, 1, 1, 1001, UINT64_C(0x123456789abcdef1)};
    static const uint64_t offsets[] = {0, 0, UINT64_C(1) << 53, UINT64_C(1) << 62, INT64_MAX};
    const uint64_t scale = scales[below(TC_COUNT(scales))],
                   offset = offsets[below(TC_COUNT(offsets))];
    const size_t width = tc_type_of(data.type)->width;
    double value = 0;
    for (size_t i = 0; i < data.rows; i++) {
        value = shape_at(shape, i, value);
        const uint64_t whole = (uint64_t)(int64_t)fmod(value * 10, 1e18) * scale + offset;
        memcpy((char *)data.cells + i * width, &whole, width);
        data.integers[i] = tc_integer_load((char *)data.cells + i * width, width);
    }
}

static void make_series(size_t rows)
{
    static const tc_type_id types[] = {
        TC_TYPE_DOUBLE, TC_TYPE_DOUBLE, TC_TYPE_DOUBLE, TC_TYPE_DOUBLE, TC_TYPE_REAL,
        TC_TYPE_INT64,  TC_TYPE_INT64,  TC_TYPE_INT32,  TC_TYPE_INT16,  TC_TYPE_INT8};
    data.rows = rows;
    data.type.id = types[below(TC_COUNT(types))];
    make_times();
    (is_integer() ? make_integers : make_floats)(below(12));
    data.has_nulls = below(3) == 0;
    const int64_t null_percent = data.has_nulls ? below(101) : 0, run = below(2) ? 1 : 700;
    const size_t width = tc_type_of(data.type)->width;
    for (size_t i = 0; i < rows; i++) {
        data.nulls[i] = i > 0 && below(run) ? data.nulls[i - 1] : below(100) < null_percent;
        if (data.nulls[i])
            memset((char *)data.cells + i * width, 0, width);
    }
}

/* The model. A group is a range of `points`, which lists row numbers. */
typedef struct {
    int64_t label;
    size_t first, end;
} group;

static size_t points[MAX_ROWS], point_count;
static group groups[MAX_ROWS];
static size_t group_count;

static void expect(int64_t label, size_t point)
{
    expected.items[expected.count++] = (tc_pick){label, points[point]};
}

static __int128_t position_of(const tc_windows *windows, size_t row)
{
    return windows->cut == TC_CUT_ROWS ? (__int128_t)row : data.times[row];
}

static int64_t floor_of(__int128_t value, int64_t divisor)
{
    return (int64_t)(value / divisor - (value % divisor < 0));
}

/* A row lies in the windows from *lowest to *highest. */
static void windows_of(const tc_windows *windows, size_t row, int64_t *lowest, int64_t *highest)
{
    if (windows->cut == TC_CUT_WIDTH) {
        const int64_t span = data.times[data.rows - 1] - data.times[0];
        const __int128_t scaled = (__int128_t)(data.times[row] - data.times[0]) * windows->count;
        *lowest = *highest = span ? TC_MIN(windows->count - 1, floor_of(scaled, span)) : 0;
        return;
    }
    const __int128_t offset = position_of(windows, row) - windows->origin;
    *highest = floor_of(offset, windows->slide);
    *lowest = floor_of(offset - windows->size, windows->slide) + 1;
    if (windows->cut == TC_CUT_ROWS && *lowest < 0)
        *lowest = 0;
}

static int64_t label_of(const tc_windows *windows, int64_t k)
{
    return windows->cut == TC_CUT_TIME ? windows->origin + k * windows->slide : k;
}

static void list_points(const tc_windows *windows)
{
    point_count = group_count = expected.count = 0;
    for (size_t row = 0; row < data.rows; row++) {
        int64_t lowest = 0, highest = 0;
        if (windows->cut != TC_CUT_TARGET)
            windows_of(windows, row, &lowest, &highest);
        if (!data.nulls[row] && lowest <= highest)
            points[point_count++] = row;
    }
}

static void group_by_window(const tc_windows *windows, size_t first, size_t end)
{
    for (size_t point = first; point < end; point++) {
        int64_t lowest, highest;
        windows_of(windows, points[point], &lowest, &highest);
        for (int64_t k = lowest; k <= highest; k++) {
            const int64_t label = label_of(windows, k);
            size_t at = group_count;
            while (at > 0 && groups[at - 1].label >= label)
                at--;
            if (at == group_count)
                groups[group_count++] = (group){label, point, point};
            groups[at].end++;
        }
    }
}

static bool is_finite(size_t point)
{
    return is_integer() || isfinite(data.doubles[points[point]]);
}

/* The first finite point of a range, or its end. */
static size_t first_finite(size_t first, size_t end)
{
    while (first < end && !is_finite(first))
        first++;
    return first;
}

/* Adds a point's distances from the anchor. */
static void add_offsets(mpq_t time, mpq_t value, size_t point, size_t anchor)
{
    mpq_t term;
    mpq_init(term);
    for (int side = 0; side < 2; side++) {
        const size_t row = points[side ? anchor : point];
        mpq_set_si(term, data.times[row], 1);
        (side ? mpq_sub : mpq_add)(time, time, term);
        if (is_integer())
            mpq_set_si(term, data.integers[row], 1);
        else
            mpq_set_d(term, data.doubles[row]);
        (side ? mpq_sub : mpq_add)(value, value, term);
    }
    mpq_clear(term);
}

static size_t largest_triangle(size_t anchor, group own, group ahead)
{
    mpq_t time_sum, value_sum, time, value, best;
    mpq_inits(time_sum, value_sum, time, value, best, NULL);
    for (size_t point = ahead.first; point < ahead.end; point++)
        if (is_finite(point))
            add_offsets(time_sum, value_sum, point, anchor);
    size_t winner = first_finite(own.first, own.end);
    for (size_t point = winner; point < own.end; point++) {
        if (!is_finite(point))
            continue;
        mpq_set_si(time, 0, 1);
        mpq_set_si(value, 0, 1);
        add_offsets(time, value, point, anchor);
        mpq_mul(value, value, time_sum);
        mpq_mul(time, time, value_sum);
        mpq_sub(value, value, time);
        mpq_abs(value, value);
        if (mpq_cmp(value, best) > 0) {
            mpq_set(best, value);
            winner = point;
        }
    }
    mpq_clears(time_sum, value_sum, time, value, best, NULL);
    return winner;
}

static bool has_finite(group own)
{
    return first_finite(own.first, own.end) < own.end;
}

static void expect_chain(void)
{
    size_t anchor = first_finite(0, point_count), end = point_count;
    while (end > 1 && !is_finite(end - 1))
        end--;
    for (size_t i = 0; i < group_count; i++) {
        if (!has_finite(groups[i])) {
            expect(groups[i].label, groups[i].first);
            continue;
        }
        size_t next = i + 1;
        while (next < group_count && !has_finite(groups[next]))
            next++;
        const group ahead = next < group_count ? groups[next] : (group){0, end - 1, end};
        anchor = largest_triangle(anchor, groups[i], ahead);
        expect(groups[i].label, anchor);
    }
}

static void model_lttb(const tc_windows *windows)
{
    list_points(windows);
    if (point_count == 0)
        return;
    int64_t first = 0, last = 0, unused;
    if (windows->cut != TC_CUT_TARGET) {
        windows_of(windows, points[0], &first, &unused);
        windows_of(windows, points[point_count - 1], &unused, &last);
        group_by_window(windows, 1, point_count - 1);
    } else if (point_count > 2) {
        const size_t inner = point_count - 2;
        group_count = TC_MIN((size_t)windows->count - 2, inner);
        for (size_t i = 0; i < group_count; i++)
            groups[i] = (group){0, 1 + i * inner / group_count, 1 + (i + 1) * inner / group_count};
    }
    expect(label_of(windows, first), 0);
    expect_chain();
    if (point_count > 1)
        expect(label_of(windows, last), point_count - 1);
}

static bool is_lower(size_t a, size_t b)
{
    if (is_integer())
        return data.integers[points[a]] < data.integers[points[b]];
    const double x = data.doubles[points[a]], y = data.doubles[points[b]];
    return x < y || (x == y && signbit(x) && !signbit(y));
}

static void model_m4(const tc_windows *windows)
{
    list_points(windows);
    group_by_window(windows, 0, point_count);
    for (const group *own = groups; own < groups + group_count; own++) {
        size_t low = first_finite(own->first, own->end), high = low;
        for (size_t point = low; point < own->end; point++) {
            if (!is_finite(point))
                continue;
            low = is_lower(point, low) ? point : low;
            high = is_lower(high, point) ? point : high;
        }
        for (size_t point = own->first; point < own->end; point++)
            if (point == own->first || point == low || point == high || point + 1 == own->end)
                expect(own->label, point);
    }
}

/* Serves each span as a fresh copy, so that the sanitizers see any read beside it or after it. */
typedef struct {
    tc_series series;
    size_t span_rows;
} copying_series;

static void free_span(tc_series_span *span)
{
    free(span->times.values);
    free(span->values.values);
    free(span->values.nulls);
}

static void *copy_of(const void *cells, size_t first, size_t count, size_t width)
{
    void *copy = malloc(count * width);
    if (!copy)
        abort();
    return memcpy(copy, (const char *)cells + first * width, count * width);
}

static tc_status load_copy(tc_series *series, uint64_t row, tc_error *err)
{
    if (row >= data.rows)
        return tc_fail(err, TC_ERR_DATA, "read past the end");
    const size_t step = ((copying_series *)series)->span_rows;
    const size_t first = row / step * step, count = TC_MIN(step, data.rows - first);
    free_span(&series->span);
    series->span = (tc_series_span){
        first,
        first + count,
        {TC_TYPE(INT64), copy_of(data.times, first, count, sizeof(int64_t)), NULL},
        {data.type, copy_of(data.cells, first, count, tc_type_of(data.type)->width),
         data.has_nulls ? copy_of(data.nulls, first, count, 1) : NULL},
    };
    return TC_OK;
}

static tc_chunk chunks[MAX_ROWS];
static tc_chunk_stats chunk_stats[MAX_ROWS];

/* Makes each span a chunk. */
static void make_chunks(size_t span_rows)
{
    const tc_vector all_times = {TC_TYPE(INT64), data.times, NULL};
    const tc_vector all_values = {data.type, (void *)data.cells,
                                  data.has_nulls ? data.nulls : NULL};
    for (size_t i = 0, first = 0; first < data.rows; i++, first += span_rows) {
        const tc_vector times = tc_vector_from(&all_times, first);
        const tc_vector values = tc_vector_from(&all_values, first);
        chunks[i].rows = (uint16_t)TC_MIN(span_rows, data.rows - first);
        CU_ASSERT(tc_chunk_measure(&chunks[i], &times));
        chunk_stats[i] = tc_chunk_stats_of(&chunks[i], &times, &values);
    }
}

static tc_status peek_chunk(tc_series *series, uint64_t row, tc_chunk_view *out, tc_error *err)
{
    if (row >= data.rows)
        return tc_fail(err, TC_ERR_DATA, "read past the end");
    const size_t step = ((copying_series *)series)->span_rows, i = row / step;
    *out = (tc_chunk_view){i * step, i * step + chunks[i].rows, &chunks[i],
                           chunk_stats[i].flags & TC_CHUNK_HAS_STATS ? &chunk_stats[i] : NULL};
    return TC_OK;
}

static bool agrees(const tc_sampling_method *method, const tc_windows *windows, tc_isa isa,
                   bool is_chunked)
{
    copying_series readers[LANES];
    tc_series *lanes[LANES];
    size_t span_rows = below(2) ? data.rows : (size_t)below((int64_t)data.rows) / 8 + 1;
    if (is_chunked) {
        const int64_t longest = TC_MIN((int64_t)data.rows / 8 + 2, TC_CHUNK_MAX_ROWS);
        span_rows = (size_t)below(below(longest) + 1) + 1;
        make_chunks(span_rows);
    }
    for (size_t i = 0; i < LANES; i++) {
        readers[i] = (copying_series){{.load = load_copy, .rows = data.rows}, span_rows};
        readers[i].series.peek = is_chunked ? peek_chunk : NULL;
        readers[i].series.span.values.type = data.type;
        lanes[i] = &readers[i].series;
    }
    tc_sampler_scratch scratch = {.context = test_context,
                                  .kernel = tc_kernel_for(isa),
                                  .lanes = lanes,
                                  .lane_count = (unsigned)below(LANES) + 1};
    tc_sampler sampler;
    tc_pick room[200];
    size_t matched = 0;
    bool is_right = true;
    REQUIRE_OK(method->start(&sampler, windows, lanes[0], &test_error));
    while (!sampler.is_done && is_right) {
        const uint64_t promised = sampler.lowest_row;
        tc_picks picks = {room, 0, TC_PICKS_STEP + (size_t)below(below(2) ? 4 : 190)};
        REQUIRE_OK(method->resume(&sampler, &scratch, &picks, &test_error));
        for (size_t i = 0; i < picks.count && is_right; i++, matched++)
            is_right = matched < expected.count && room[i].row >= promised &&
                       room[i].row == expected.items[matched].row &&
                       room[i].window == expected.items[matched].window;
    }
    tc_sampler_scratch_release(&scratch);
    for (size_t i = 0; i < LANES; i++)
        free_span(&lanes[i]->span);
    return is_right && matched == expected.count;
}

/* About `bucket` rows to a window. */
static tc_windows make_windows(tc_cut cut, int64_t bucket)
{
    const int64_t rows = (int64_t)data.rows;
    tc_windows windows = {.cut = cut, .scale = 1, .count = rows / bucket + 1};
    if (cut == TC_CUT_TARGET)
        windows.count += 2;
    if (cut == TC_CUT_TARGET || cut == TC_CUT_WIDTH)
        return windows;
    const int64_t step = cut == TC_CUT_TIME ? (data.times[rows - 1] - data.times[0]) / rows / 4 : 1;
    windows.size = bucket * TC_MAX(step, 1);
    windows.slide = below(2) ? windows.size : windows.size / 4 + 1 + below(windows.size * 3 / 2);
    if (rows < 100 && below(4) == 0)
        windows.slide = windows.size / 30 + 1;
    if (cut == TC_CUT_TIME)
        windows.origin = below(INT64_C(1) << 60) - (INT64_C(1) << 59);
    return windows;
}

static void check_rounds(const tc_sampling_method *method, uint64_t rounds, int64_t least_rows,
                         int64_t most_rows, int64_t least_bucket)
{
    for (uint64_t round = 0; round < rounds; round++) {
        seed = round * 1000003 + (uint64_t)most_rows;
        make_series((size_t)(least_rows + below(most_rows - least_rows)));
        const tc_cut cuts[] = {TC_CUT_ROWS, TC_CUT_TIME,
                               method == &tc_lttb ? TC_CUT_TARGET : TC_CUT_WIDTH};
        const int64_t bucket = least_bucket + below(1 + below((int64_t)data.rows / 2 + 1));
        const tc_windows windows = make_windows(cuts[round % 3], below(4) ? bucket : least_bucket);
        (method == &tc_lttb ? model_lttb : model_m4)(&windows);
        for (tc_isa isa = TC_ISA_SCALAR; isa <= tc_isa_active(); isa++) {
            const bool is_right =
                agrees(method, &windows, isa, false) &&
                (isa != round % (tc_isa_active() + 1U) || agrees(method, &windows, isa, true));
            if (!is_right)
                printf("round %d differs under %s\n", (int)round, tc_isa_name(isa));
            REQUIRE(is_right);
        }
    }
}

TEST(lttb_of_short_series_is_exact)
{
    check_rounds(&tc_lttb, ROUNDS(9000), 1, 60, 1);
}

TEST(lttb_of_buckets_with_many_parts_is_exact)
{
    check_rounds(&tc_lttb, ROUNDS(360), 500, 6000, 8);
}

/* Even ramps that bend or jump by a last bit, often where two parts of a bucket meet. */
TEST(lttb_of_ramps_with_a_flaw_is_exact)
{
    for (uint64_t round = 0; round < ROUNDS(600); round++) {
        seed = round + 1;
        const int64_t bucket = TC_POINTS_MAX * (1 + below(2)) + below(3);
        data.rows = (size_t)(4 * bucket + 2);
        data.type.id = TC_TYPE_DOUBLE;
        data.has_nulls = false;
        memset(data.nulls, 0, data.rows);
        const int64_t border = 1 + bucket * below(4) + TC_POINTS_MAX;
        const int64_t flaw = below(4) ? border - below(2) : below(4 * bucket);
        const int64_t kind = below(6), step = below(2) ? 3 : -5, sign = below(2) ? 1 : -1;
        const double start = below(4) ? 0x1.8p52 : 0x1p52 + (double)below(4000);
        for (int64_t i = 0; i < (int64_t)data.rows; i++) {
            const int64_t shifts[] = {i == flaw, i >= flaw, TC_MAX(i - flaw, 0)};
            data.times[i] = 7 * i + (kind >= 3 ? shifts[kind - 3] : 0);
            data.doubles[i] =
                (double)sign * (start + (double)(step * i + (kind < 3 ? shifts[kind] : 0)));
        }
        memcpy(data.cells, data.doubles, data.rows * sizeof(double));
        const tc_windows windows = {.cut = TC_CUT_TARGET, .scale = 1, .count = 6};
        model_lttb(&windows);
        for (tc_isa isa = TC_ISA_SCALAR; isa <= tc_isa_active(); isa++)
            REQUIRE(agrees(&tc_lttb, &windows, isa, false));
        REQUIRE(agrees(&tc_lttb, &windows, TC_ISA_SCALAR, true));
    }
}

TEST(lttb_on_several_threads_is_exact)
{
    check_rounds(&tc_lttb, ROUNDS(6), 280000, 330000, 20000);
}

TEST(m4_of_short_series_matches_the_model)
{
    check_rounds(&tc_m4, ROUNDS(9000), 1, 60, 1);
}

TEST(m4_of_long_series_matches_the_model)
{
    check_rounds(&tc_m4, ROUNDS(900), 500, 6000, 8);
}

/* Differences of these times do not fit in 64 bits. */
TEST(lttb_spans_all_of_time)
{
    for (seed = 0; seed < ROUNDS(600);) {
        const uint64_t round = seed;
        make_series(40);
        for (size_t i = 0; i < data.rows; i++)
            data.times[i] = (int64_t)((uint64_t)INT64_MIN + i * (UINT64_MAX / (data.rows - 1)));
        const tc_windows windows = {.cut = TC_CUT_TARGET, .count = 3 + below(8), .scale = 1};
        model_lttb(&windows);
        for (tc_isa isa = TC_ISA_SCALAR; isa <= tc_isa_active(); isa++)
            REQUIRE(agrees(&tc_lttb, &windows, isa, below(2)));
        seed = round + 1;
    }
}

TEST(a_pane_holds_the_times_that_share_their_windows)
{
    for (seed = 0; seed < 2000;) {
        const uint64_t round = seed;
        tc_windows windows = {.cut = TC_CUT_TIME, .scale = 1};
        windows.size = 1 + below(12);
        windows.slide = 1 + below(12);
        windows.origin = below(40) - 20;
        const int64_t time = below(100) - 50;
        const tc_pane pane = tc_windows_pane(&windows, time);
        int64_t lowest[2], highest[2];
        data.times[0] = time;
        windows_of(&windows, 0, &lowest[0], &highest[0]);
        for (data.times[1] = time - 13; data.times[1] <= time + 13; data.times[1]++) {
            windows_of(&windows, 1, &lowest[1], &highest[1]);
            REQUIRE((lowest[0] == lowest[1] && highest[0] == highest[1]) ==
                    (data.times[1] >= pane.first && data.times[1] <= pane.last));
        }
        seed = round + 1;
    }
}
