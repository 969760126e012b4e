#include "formats/json/keys.h"

#include <xxhash.h>

#include "formats/csv/layout.h"

/* Where it is, or would go. */
static size_t slot_of(const tc_json_keys *keys, const char *text, size_t length)
{
    for (size_t slot = XXH3_64bits(text, length);; slot++) {
        slot %= TC_COUNT(keys->slots);
        if (!keys->slots[slot])
            return slot;
        const tc_json_key *key = &keys->items[keys->slots[slot] - 1];
        if (key->length == length && !memcmp(key->text, text, length))
            return slot;
    }
}

uint32_t tc_json_keys_find(const tc_json_keys *keys, const char *text, size_t length)
{
    const uint32_t found = keys->slots[slot_of(keys, text, length)];
    return found ? found - 1 : TC_NO_CELL;
}

tc_status tc_json_keys_add(tc_json_keys *keys, tc_json_key key, const char *path, tc_error *err)
{
    if (keys->count == TC_MAX_COLUMNS)
        return tc_fail_many_columns(path, err);
    TC_TRY(tc_grow(keys->arena.memory, &keys->items, &keys->capacity, keys->count + 1,
                   sizeof *keys->items, err));
    if (!(key.text = tc_arena_string(&keys->arena, key.text, key.length, err)))
        return TC_ERR_MEMORY;
    keys->items[keys->count++] = key;
    keys->slots[slot_of(keys, key.text, key.length)] = (uint16_t)keys->count;
    return TC_OK;
}

void tc_json_keys_release(tc_json_keys *keys)
{
    tc_arena_release(&keys->arena);
    tc_free(keys->items);
    *keys = (tc_json_keys){.arena.memory = keys->arena.memory};
}
