#include "data/batch/rank_sort.h"

#include <string.h>

#include "base/error.h"

#define FEW_RUNS 8
#define FEW_ITEMS 24
#define MAX_DIGIT_BITS 11

static void insertion_sort(tc_ranked_row *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const tc_ranked_row item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].rank > item.rank; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static unsigned bit_length(uint64_t value)
{
    return 64 - (unsigned)__builtin_clzll(value);
}

/* Most significant digit first. The digit spans only the range that the ranks cover, so times
 * that share their high bits need two passes or so. */
static void radix_sort(tc_ranked_row *items, tc_ranked_row *spare, size_t count)
{
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = TC_MIN(least, items[i].rank);
        greatest = TC_MAX(greatest, items[i].rank);
    }
    if (least >= greatest)
        return;
    const unsigned digit_bits = TC_MIN(bit_length(count) + 1, MAX_DIGIT_BITS);
    const unsigned range_bits = bit_length(greatest - least);
    const unsigned shift = range_bits > digit_bits ? range_bits - digit_bits : 0;
    const size_t digits = (size_t)((greatest - least) >> shift) + 1;

    uint32_t next[1 << MAX_DIGIT_BITS], largest = 0;
    memset(next, 0, digits * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[(items[i].rank - least) >> shift]++;
    for (uint32_t digit = 0, total = 0; digit < digits; digit++) {
        const uint32_t size = next[digit];
        largest = TC_MAX(largest, size);
        next[digit] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[next[(items[i].rank - least) >> shift]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    if (shift == 0)
        return;

    for (size_t digit = 0, first = 0; largest > FEW_ITEMS && digit < digits; first = next[digit++])
        if (next[digit] - first > FEW_ITEMS)
            radix_sort(items + first, spare, next[digit] - first);
    insertion_sort(items, count);
}

/* Merges the runs that start at starts[0..run_count) and end at starts[run_count]. */
static void merge_runs(tc_ranked_row *items, tc_ranked_row *spare, const size_t *starts,
                       size_t run_count)
{
    if (run_count < 2)
        return;
    const size_t half = run_count / 2;
    merge_runs(items, spare, starts, half);
    merge_runs(items, spare, starts + half, run_count - half);

    const size_t left_count = starts[half] - starts[0], end = starts[run_count];
    memcpy(spare, items + starts[0], left_count * sizeof *items);
    size_t left = 0, right = starts[half], out = starts[0];
    while (left < left_count && right < end) {
        const bool takes_right = items[right].rank < spare[left].rank;
        items[out++] = *(takes_right ? &items[right] : &spare[left]);
        right += takes_right;
        left += !takes_right;
    }
    memcpy(items + out, spare + left, (left_count - left) * sizeof *items);
}

void tc_rank_sort(tc_ranked_row *items, tc_ranked_row *spare, size_t count)
{
    if (count <= FEW_ITEMS) {
        insertion_sort(items, count);
        return;
    }
    size_t starts[FEW_RUNS + 1] = {0}, run_count = 1;
    for (size_t i = 1; i < count; i++) {
        if (items[i].rank >= items[i - 1].rank)
            continue;
        if (run_count == FEW_RUNS) {
            radix_sort(items, spare, count);
            return;
        }
        starts[run_count++] = i;
    }
    starts[run_count] = count;
    merge_runs(items, spare, starts, run_count);
}
