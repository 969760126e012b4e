/* The input is a type's name, a newline and some bytes. As text they are refused or give a value
 * that prints and reads back as itself. As a damaged cell they are read within their bounds. */
#include <assert.h>

#include "data/types/array.h"
#include "data/types/jsonb.h"
#include "data/value.h"
#include "fuzz.h"

static void read_as_text(tc_type type, const char *text, size_t length, tc_arena *arena)
{
    tc_error error;
    tc_value value, again;
    if (tc_type_parse(type, text, length, NULL, arena, &value.as, &error) != TC_OK)
        return;
    tc_spelling printed;
    tc_spell(&printed, type, &value.as, NULL, arena->memory);
    const tc_status status =
        tc_type_parse(type, printed.bytes, printed.length, NULL, arena, &again.as, &error);
    assert(status != TC_ERR_DATA || printed.grown.failed);
    assert(status != TC_OK || tc_type_of(type)->compare(&value.as, &again.as) == 0);
    tc_spelling_release(&printed);
}

static void read_as_cell(tc_type type, const tc_string *cell, tc_arena *arena)
{
    tc_spelling printed;
    tc_spell(&printed, type, cell, NULL, arena->memory);
    tc_spelling_release(&printed);
    uint64_t rank;
    tc_type_of(type)->rank(cell, 1, &rank);
    assert(tc_type_of(type)->compare(cell, cell) == 0);

    tc_error error;
    tc_string part, text;
    if (tc_jsonb_member(cell, "a", 1, &part) || tc_jsonb_element(cell, -1, &part)) {
        const tc_status status = tc_jsonb_text(&part, arena, &text, &error);
        assert(status != TC_OK || tc_string_length(&text) <= tc_string_length(&part));
    }
    const tc_status status = tc_jsonb_convert(cell, type, NULL, arena, &part, &error);
    assert(status != TC_OK || type.id != TC_TYPE_ARRAY ||
           tc_array_open(type, &part).count == tc_jsonb_count(cell));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char name[80] = "";
    const uint8_t *newline = memchr(data, '\n', TC_MIN(size, sizeof name));
    if (!newline)
        return 0;
    const size_t name_length = (size_t)(newline - data);
    memcpy(name, data, name_length);
    tc_error error;
    tc_type type;
    tc_arena arena = {0};
    if (tc_type_find(name, &type, &error) != TC_OK ||
        tc_memory_create(NULL, 256 << 20, &arena.memory, &error) != TC_OK)
        return 0;
    const char *bytes = (const char *)newline + 1;
    const tc_string cell = tc_string_borrow(bytes, size - name_length - 1);
    read_as_text(type, bytes, tc_string_length(&cell), &arena);
    if (tc_type_is_variable(type))
        read_as_cell(type, &cell, &arena);
    tc_arena_release(&arena);
    tc_memory_destroy(arena.memory);
    return 0;
}
