#include "store/catalog/shared_definition.h"

tc_status tc_shared_definition_create(tc_memory *memory, const void *bytes, size_t length,
                                      const tc_shared_definition **out, tc_error *err)
{
    *out = NULL;
    tc_shared_definition *shared = tc_alloc(memory, 1, sizeof *shared, err);
    if (!shared)
        return TC_ERR_MEMORY;
    *shared = (tc_shared_definition){1, .arena.memory = memory, .message.len = length};
    shared->message.data = (uint8_t *)tc_arena_string(&shared->arena, bytes, length, err);
    const tc_status status =
        shared->message.data
            ? tc_definition_decode(bytes, length, &shared->arena, &shared->definition, err)
            : TC_ERR_MEMORY;
    if (status == TC_OK)
        *out = shared;
    else
        tc_shared_definition_release(shared);
    return status;
}

const tc_shared_definition *tc_shared_definition_retain(const tc_shared_definition *shared)
{
    tc_reference_add(&shared->references);
    return shared;
}

void tc_shared_definition_release(const tc_shared_definition *shared)
{
    if (!shared || !tc_reference_drop(&shared->references))
        return;
    tc_arena_release((tc_arena *)&shared->arena);
    tc_free((void *)shared);
}

bool tc_shared_definitions_equal(const tc_shared_definition *a, const tc_shared_definition *b)
{
    return a->message.len == b->message.len &&
           memcmp(a->message.data, b->message.data, a->message.len) == 0;
}
