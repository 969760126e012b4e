#include "random_rows.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

static const tc_field fields[RANDOM_COLUMNS] = {
    {"time", {.id = TC_TYPE_TIMESTAMP}}, {"value", {.id = TC_TYPE_DOUBLE}},
    {"name", {.id = TC_TYPE_STRING}},    {"small", {.id = TC_TYPE_INT16}},
    {"span", {.id = TC_TYPE_INTERVAL}},  {"number", {.id = TC_TYPE_INT64}},
};
const tc_schema random_schema = {RANDOM_COLUMNS, fields};

static double random_double(uint64_t *seed, uint64_t variety)
{
    static const double specials[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 5e-324};
    const uint64_t choice = test_random_below(seed, variety + TC_COUNT(specials));
    return choice < TC_COUNT(specials) ? specials[choice] : ((double)choice - 20) / 3;
}

/* Of lengths on both sides of the inline limit, with long common beginnings and zero bytes. */
static tc_string random_string(uint64_t *seed, uint64_t variety, char text[128])
{
    static const size_t stems[] = {0, 7, 11, 80};
    const uint64_t choice = test_random_below(seed, variety + 8);
    const size_t stem = stems[choice % 4];
    memset(text, '\xe9', stem);
    const size_t digits = (size_t)snprintf(text + stem, 32, "%u", (unsigned)(choice / 8));
    return tc_string_borrow(text, stem + digits + choice / 4 % 2);
}

void random_rows(uint64_t *seed, size_t count, uint64_t variety, tc_builder *out)
{
    REQUIRE_OK(tc_builder_init(out, test_context->memory, &random_schema, &test_error));
    const uint64_t run_length = test_random_below(seed, 2) ? count / 5 + 1 : 1;
    const uint64_t nullable = test_random(seed);
    int64_t time = 0;
    for (size_t i = 0; i < count; i++) {
        char text[128];
        time = i % run_length == 0 ? (int64_t)test_random_below(seed, variety) * 1000 - 5000
                                   : time + (int64_t)test_random_below(seed, 3);
        const int32_t days = (int32_t)test_random_below(seed, variety % 100 + 1);
        tc_value row[RANDOM_COLUMNS] = {
            {.as.int64 = time},
            {.as.float64 = random_double(seed, variety)},
            {.as.string = random_string(seed, variety, text)},
            {.as.int16 = (int16_t)(test_random_below(seed, variety) - 3)},
            {.as.interval = {days % 2, days / 2, (int64_t)test_random_below(seed, 3)}},
            {.as.int64 = (int64_t)i},
        };
        for (size_t c = 0; c < RANDOM_COLUMNS; c++) {
            if (c + 1 < RANDOM_COLUMNS && nullable >> c & 1 && test_random_below(seed, 5) == 0) {
                memset(&row[c], 0, sizeof row[c]);
                row[c].is_null = true;
            }
            row[c].type = fields[c].type;
        }
        REQUIRE_OK(tc_builder_append_values(out, row, &test_error));
    }
}

tc_ordering random_ordering(uint64_t *seed, tc_sort_key keys[4])
{
    const size_t count = 1 + test_random_below(seed, 4);
    for (size_t i = 0; i < count; i++)
        keys[i] = (tc_sort_key){(uint32_t)test_random_below(seed, RANDOM_COLUMNS - 1),
                                test_random_below(seed, 3) == 0, test_random_below(seed, 3) == 0};
    return (tc_ordering){count, keys};
}

typedef struct {
    tc_ordering ordering;
    const tc_batch *rows;
} comparing;

static int compare_numbers(const void *left, const void *right, void *self)
{
    const comparing *how = self;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = tc_rows_compare(how->ordering, how->rows, a, how->rows, b);
    return order != 0 ? order : (a > b) - (a < b);
}

uint32_t *reference_order(tc_ordering ordering, const tc_batch *rows)
{
    uint32_t *order = tc_alloc(test_context->memory, rows->rows, sizeof *order, &test_error);
    REQUIRE(order);
    for (uint32_t i = 0; i < rows->rows; i++)
        order[i] = i;
    qsort_r(order, rows->rows, sizeof *order, compare_numbers, &(comparing){ordering, rows});
    return order;
}

bool same_row(const tc_batch *a, size_t a_row, const tc_batch *b, size_t b_row)
{
    for (size_t i = 0; i < a->width; i++)
        if (tc_vector_compare(&a->columns[i], a_row, &b->columns[i], b_row) != 0)
            return false;
    return true;
}
