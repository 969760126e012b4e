/* The input is a type's id, a number of rows, and bytes that are read as a page and as zone maps.
 * A page that reads gives the same values once it is written again. */
#include <assert.h>

#include "fuzz.h"
#include "store/codec/page.h"
#include "store/stats/zone_map.h"

static bool decode(const void *bytes, size_t length, size_t rows, tc_builder *out)
{
    tc_error error;
    return tc_builder_reserve(out, rows, &error) == TC_OK &&
           tc_page_decode(bytes, length, rows, out, 0, 0, &error) == TC_OK;
}

static void read_as_page(tc_memory *memory, tc_type type, size_t rows, const char *bytes,
                         size_t length)
{
    const tc_schema schema = {1, &(tc_field){"", type}};
    tc_builder first = {0}, second = {0};
    tc_buffer page = {.memory = memory};
    tc_error error;
    if (tc_builder_init(&first, memory, &schema, &error) == TC_OK &&
        tc_builder_init(&second, memory, &schema, &error) == TC_OK &&
        decode(bytes, length, rows, &first) &&
        tc_page_encode(first.batch.columns, rows, &page, &error) == TC_OK) {
        const bool is_read = decode(page.data, page.length, rows, &second);
        assert(is_read);
        for (size_t row = 0; row < rows; row++)
            assert(tc_vector_compare(first.batch.columns, row, second.batch.columns, row) == 0);
    }
    tc_buffer_release(&page);
    tc_builder_release(&first);
    tc_builder_release(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tc_memory *memory;
    tc_error error;
    tc_type type;
    if (size < 3 || tc_type_unpack(data[0], &type, &error) != TC_OK ||
        tc_memory_create(NULL, (size_t)1 << 30, &memory, &error) != TC_OK)
        return 0;
    const size_t rows = 1 + (data[1] | (size_t)data[2] << 8) % TC_PAGE_ROWS;
    tc_arena arena = {.memory = memory};
    const char *bytes = tc_arena_string(&arena, (const char *)data + 3, size - 3, &error);
    tc_zone_maps maps;
    assert(bytes);
    read_as_page(memory, type, rows, bytes, size - 3);
    const tc_status status =
        tc_zone_maps_decode(type, bytes, size - 3, rows, &arena, &maps, &error);
    assert(status == TC_OK || status == TC_ERR_DATA);
    tc_arena_release(&arena);
    tc_memory_destroy(memory);
    return 0;
}
