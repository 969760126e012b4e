/* Sorts by one key's ranks at a time, and then each run of ties by what follows. */
#include "data/batch/order.h"

#include <assert.h>
#include <stdlib.h>

#include "data/batch/rank_sort.h"

#define CHUNK 256
#define FEW_ROWS 6
/* Strings that agree for this long are compared whole, which bounds the recursion. */
#define RANKED_STRING_BYTES 64

int tc_rows_compare(tc_ordering ordering, const tc_batch *a, size_t a_row, const tc_batch *b,
                    size_t b_row)
{
    for (size_t i = 0; i < ordering.count; i++) {
        const tc_sort_key key = ordering.keys[i];
        const tc_vector *x = &a->columns[key.column], *y = &b->columns[key.column];
        const int order = tc_vector_compare(x, a_row, y, b_row);
        if (order == 0)
            continue;
        const bool has_null = tc_vector_is_null(x, a_row) || tc_vector_is_null(y, b_row);
        return (has_null ? key.nulls_first : key.descending) ? -order : order;
    }
    return 0;
}

/* Whether these rows rise strictly in an ascending first key of 64-bit integers. */
static bool rise_strictly(tc_sort_key key, const tc_batch *rows, size_t first, size_t end)
{
    const tc_vector *column = &rows->columns[key.column];
    const tc_type_info *type = tc_type_of(column->type);
    if (key.descending || column->nulls || type->width != sizeof(int64_t) ||
        (type->family != TC_FAMILY_TIME && type->family != TC_FAMILY_INTEGER))
        return false;
    const int64_t *values = column->values;
    for (size_t i = first + 1; i < end; i++)
        if (values[i - 1] >= values[i])
            return false;
    return true;
}

bool tc_rows_are_ordered(tc_ordering ordering, const tc_batch *rows)
{
    for (size_t first = 0; ordering.count > 0 && first + 1 < rows->rows; first += CHUNK) {
        const size_t end = TC_MIN(first + CHUNK + 1, rows->rows);
        if (rise_strictly(ordering.keys[0], rows, first, end))
            continue;
        for (size_t i = first + 1; i < end; i++)
            if (tc_rows_compare(ordering, rows, i - 1, rows, i) > 0)
                return false;
    }
    return true;
}

/* A run of the order whose rows tie so far, and so stand in their first order. */
typedef struct {
    const tc_batch *rows;
    tc_ordering ordering; /* the keys that are left */
    uint32_t *order;
    tc_ranked_row *items, *spare;
    size_t count;
} tie_run;

static tie_run part_of(tie_run whole, size_t first, size_t count)
{
    whole.order += first;
    whole.items += first;
    whole.count = count;
    return whole;
}

static tie_run after_key(tie_run ties)
{
    ties.ordering = (tc_ordering){ties.ordering.count - 1, ties.ordering.keys + 1};
    return ties;
}

static int compare_row_numbers(const void *left, const void *right, void *self)
{
    const tie_run *ties = self;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = tc_rows_compare(ties->ordering, ties->rows, a, ties->rows, b);
    return order != 0 ? order : (a > b) - (a < b);
}

static void sort_by_comparing(tie_run ties)
{
    qsort_r(ties.order, ties.count, sizeof *ties.order, compare_row_numbers, &ties);
}

/* Not inlined: its buffers would be part of every frame of the recursion. */
__attribute__((noinline)) static void rank_rows(tie_run ties, size_t string_offset)
{
    const tc_sort_key key = ties.ordering.keys[0];
    const tc_vector *column = &ties.rows->columns[key.column];
    const tc_type_info *type = tc_type_of(column->type);
    const uint64_t flip = key.descending ? UINT64_MAX : 0;
    if (type->family == TC_FAMILY_STRING) {
        const tc_string *strings = column->values;
        for (size_t i = 0; i < ties.count; i++)
            ties.items[i] = (tc_ranked_row){
                tc_string_word(&strings[ties.order[i]], string_offset) ^ flip, ties.order[i]};
        return;
    }
    _Alignas(16) char values[CHUNK * TC_WIDEST_VALUE];
    uint64_t ranks[CHUNK];
    assert(type->width <= TC_WIDEST_VALUE);
    for (size_t first = 0; first < ties.count; first += CHUNK) {
        const size_t count = TC_MIN(CHUNK, ties.count - first);
        tc_values_pick(column->values, type->width, ties.order + first, count, values);
        type->rank(values, count, ranks);
        for (size_t i = 0; i < count; i++)
            ties.items[first + i] = (tc_ranked_row){ranks[i] ^ flip, ties.order[first + i]};
    }
}

static bool are_all_equal(const tc_string *strings, const uint32_t *rows, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (!tc_string_equal(&strings[rows[0]], &strings[rows[i]]))
            return false;
    return true;
}

static void sort_ties(tie_run ties);

/* For rows that have no NULL in the first key. */
static void sort_values(tie_run ties, size_t string_offset)
{
    const tc_vector *column = &ties.rows->columns[ties.ordering.keys[0].column];
    const bool is_string = column->type.id == TC_TYPE_STRING;
    if (is_string && are_all_equal(column->values, ties.order, ties.count)) {
        sort_ties(after_key(ties));
        return;
    }
    if (string_offset >= RANKED_STRING_BYTES) {
        sort_by_comparing(ties);
        return;
    }
    rank_rows(ties, string_offset);
    tc_rank_sort(ties.items, ties.spare, ties.count);
    for (size_t first = 0, end = 0; first < ties.count; first = end) {
        const uint64_t rank = ties.items[first].rank;
        for (; end < ties.count && ties.items[end].rank == rank; end++)
            ties.order[end] = ties.items[end].row;
        if (end - first == 1)
            continue;
        const tie_run part = part_of(ties, first, end - first);
        if (tc_type_of(column->type)->has_exact_ranks)
            sort_ties(after_key(part));
        else if (is_string)
            sort_values(part, string_offset + sizeof rank);
        else
            sort_by_comparing(part);
    }
}

/* Moves the rows whose NULL flag is `leading` to the front, stably, and returns their number. */
static size_t split_by_null(tie_run ties, const uint8_t *nulls, bool leading)
{
    size_t front = 0, back = 0;
    for (size_t i = 0; i < ties.count; i++) {
        if (nulls[ties.order[i]] == leading)
            ties.order[front++] = ties.order[i];
        else
            ties.spare[back++].row = ties.order[i];
    }
    for (size_t i = 0; i < back; i++)
        ties.order[front + i] = ties.spare[i].row;
    return front;
}

static void sort_ties(tie_run ties)
{
    if (ties.count < 2 || ties.ordering.count == 0)
        return;
    if (ties.count <= FEW_ROWS) {
        sort_by_comparing(ties);
        return;
    }
    const tc_sort_key key = ties.ordering.keys[0];
    const uint8_t *nulls = ties.rows->columns[key.column].nulls;
    if (!nulls) {
        sort_values(ties, 0);
        return;
    }
    const size_t split = split_by_null(ties, nulls, key.nulls_first);
    const tie_run front = part_of(ties, 0, split), back = part_of(ties, split, ties.count - split);
    sort_ties(after_key(key.nulls_first ? front : back));
    sort_values(key.nulls_first ? back : front, 0);
}

tc_status tc_rows_order(tc_ordering ordering, const tc_batch *rows, tc_order_scratch *scratch,
                        const uint32_t **order, tc_error *err)
{
    _Static_assert(TC_ORDER_BYTES_PER_ROW == 2 * sizeof(tc_ranked_row) + sizeof(uint32_t), "");
    const size_t count = rows->rows;
    assert(count <= UINT32_MAX);
    if (!scratch->storage || count > scratch->capacity) {
        tc_order_scratch_release(scratch);
        const size_t capacity = count + count / 8;
        scratch->storage = tc_alloc(scratch->memory, capacity, TC_ORDER_BYTES_PER_ROW, err);
        if (!scratch->storage)
            return TC_ERR_MEMORY;
        scratch->capacity = capacity;
    }
    tc_ranked_row *items = scratch->storage;
    uint32_t *numbers = (void *)((char *)scratch->storage + 2 * count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint32_t)i;
    sort_ties((tie_run){rows, ordering, numbers, items, items + count, count});
    *order = numbers;
    return TC_OK;
}

void tc_order_scratch_release(tc_order_scratch *scratch)
{
    tc_free(scratch->storage);
    *scratch = (tc_order_scratch){.memory = scratch->memory};
}
