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
