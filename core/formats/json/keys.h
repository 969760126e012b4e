/* The keys of a JSON file, numbered in the order that they were added. They match by their bytes.
 */
#pragma once
#include "base/arena.h"
#include "formats/source/input.h"

typedef struct {
    const char *text;
    size_t length;
    uint64_t block; /* the position of the one in which it was first seen */
} tc_json_key;

/* Start with {.arena.memory = budget}. */
typedef struct {
    tc_arena arena;
    tc_json_key *items;
    size_t count, capacity;
    uint16_t slots[2 * TC_MAX_COLUMNS]; /* a hash table of numbers, each plus one */
} tc_json_keys;

/* Its number, or TC_NO_CELL. */
uint32_t tc_json_keys_find(const tc_json_keys *keys, const char *text, size_t length);
/* Copies a key that is not there yet. `path` is for the error if there are too many. */
TC_MUST_CHECK tc_status tc_json_keys_add(tc_json_keys *keys, tc_json_key key, const char *path,
                                         tc_error *err);
/* Leaves it empty. */
void tc_json_keys_release(tc_json_keys *keys);
