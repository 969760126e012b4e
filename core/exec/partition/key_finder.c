#include "exec/partition/key_finder.h"

tc_status tc_key_finder_init(tc_key_finder *finder, tc_memory *memory, const tc_spool *spool,
                             const tc_schema *keys, const uint32_t *columns, tc_error *err)
{
    TC_TRY(tc_builder_init(&finder->key, memory, keys, err));
    return tc_spool_reader_create(spool, columns, keys->count, &finder->reader, err);
}

void tc_key_finder_release(tc_key_finder *finder)
{
    tc_spool_reader_destroy(finder->reader);
    tc_builder_release(&finder->key);
}

tc_status tc_key_finder_find_end(tc_key_finder *finder, tc_ordering ordering, uint64_t row,
                                 uint64_t limit, uint64_t *end, tc_error *err)
{
    const tc_batch *keys;
    uint64_t first;
    TC_TRY(tc_spool_read(finder->reader, row, &keys, &first, err));
    tc_builder_clear(&finder->key);
    TC_TRY(tc_builder_append(&finder->key, keys, row - first, 1, err));

    /* Doubles the step until it passes the end, then halves what is left. */
    uint64_t inside = ordering.count > 0 ? row : limit - 1;
    for (uint64_t step = 1; limit - inside > 1;) {
        const uint64_t probe = inside + TC_MIN(step, (limit - inside) / 2);
        TC_TRY(tc_spool_read(finder->reader, probe, &keys, &first, err));
        if (tc_rows_compare(ordering, &finder->key.batch, 0, keys, probe - first) == 0) {
            inside = probe;
            step *= 2;
        } else {
            limit = probe;
        }
    }
    *end = limit;
    return TC_OK;
}

/* The first place that is not less lies in [low, high]. */
typedef struct {
    uint64_t low, high, step;
    bool is_equal; /* the key at `high` */
} key_search;

static uint64_t next_probe(const key_search *search)
{
    return search->low + TC_MIN(search->step - 1, (search->high - search->low) / 2);
}

static void narrow(key_search *search, const tc_batch *keys, size_t row, tc_wanted_key wanted)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < keys->width; i++)
        order = tc_vector_compare(&keys->columns[i], row, &wanted.keys->columns[i], wanted.row);
    const uint64_t probe = next_probe(search);
    if (order < 0)
        *search = (key_search){probe + 1, search->high, 2 * search->step, search->is_equal};
    else
        *search = (key_search){search->low, probe, search->step, order == 0};
}

tc_status tc_key_finder_seek(tc_key_finder *finder, tc_wanted_key wanted, uint64_t limit,
                             uint64_t *place, bool *found, tc_error *err)
{
    key_search search = {*place, limit, 1, false};
    /* Without key columns there is nothing to read, and every row has the one key. */
    if (wanted.keys->width == 0)
        search = (key_search){*place, *place, 1, *place < limit};
    while (search.low < search.high) {
        const tc_batch *keys;
        uint64_t first;
        TC_TRY(tc_spool_read(finder->reader, next_probe(&search), &keys, &first, err));
        narrow(&search, keys, next_probe(&search) - first, wanted);
    }
    *place = search.low;
    *found = search.is_equal;
    return TC_OK;
}

bool tc_keys_seek(const tc_batch *keys, const uint32_t *order, tc_wanted_key wanted, size_t limit,
                  size_t *place)
{
    key_search search = {*place, limit, 1, false};
    while (search.low < search.high)
        narrow(&search, keys, order[next_probe(&search)], wanted);
    *place = search.low;
    return search.is_equal;
}
