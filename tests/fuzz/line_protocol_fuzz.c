/* Any bytes as line protocol. They must read the same whole and in two pieces. */
#include "formats/line_protocol/parser.h"
#include "point_fuzz.h"

/* Returns the number of bytes that were read. */
static size_t print_text(const uint8_t *data, size_t size, bool is_partial, tc_buffer *out)
{
    tc_buffer text = {.memory = out->memory};
    tc_line_parser parser;
    /* A byte order mark counts only at the very start. */
    tc_buffer_add(&text, "\n");
    tc_buffer_append(&text, data, size);
    if ((out->failed |= text.failed)) {
        tc_buffer_release(&text);
        return size;
    }
    tc_line_parser_init(&parser, out->memory, text.data, text.length, TC_PRECISION_AUTO);
    parser.is_partial = is_partial;
    print_points(&parser.reader, out);
    const size_t used = (size_t)(parser.rest - text.data) - 1;
    tc_line_parser_release(&parser);
    tc_buffer_release(&text);
    return used;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tc_memory *memory;
    tc_error error;
    if (size == 0 || tc_memory_create(NULL, BUDGET, &memory, &error) != TC_OK)
        return 0;
    tc_buffer whole = {.memory = memory}, pieces = whole;
    const uint8_t *feed = memchr(data + size / 2, '\n', size - size / 2);
    print_text(data, size, false, &whole);
    const size_t used = feed ? print_text(data, (size_t)(feed + 1 - data), true, &pieces) : 0;
    print_text(data + used, size - used, false, &pieces);
    assert(are_same(&whole, &pieces));
    tc_buffer_release(&whole);
    tc_buffer_release(&pieces);
    tc_memory_destroy(memory);
    return 0;
}
