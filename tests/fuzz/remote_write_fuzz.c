/* Any bytes as a WriteRequest, which must read the same after a rewind. */
#include "formats/remote_write/reader.h"
#include "point_fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tc_memory *memory;
    tc_error error;
    tc_remote_write_reader request;
    if (tc_memory_create(NULL, BUDGET, &memory, &error) != TC_OK)
        return 0;
    tc_buffer first = {.memory = memory}, second = first;
    if (tc_remote_write_open(&request, memory, data, size, &error) == TC_OK) {
        print_points(&request.reader, &first);
        request.reader.rewind(&request.reader);
        print_points(&request.reader, &second);
        assert(are_same(&first, &second));
    }
    tc_remote_write_release(&request);
    tc_buffer_release(&first);
    tc_buffer_release(&second);
    tc_memory_destroy(memory);
    return 0;
}
