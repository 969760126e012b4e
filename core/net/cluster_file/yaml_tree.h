/* A YAML document as a tree. Refuses aliases, repeated keys and deep nesting. */
#pragma once
#include "base/arena.h"

typedef enum {
    TC_YAML_TEXT,
    TC_YAML_LIST,
    TC_YAML_MAP,
} tc_yaml_kind;

typedef struct tc_yaml tc_yaml;
struct tc_yaml {
    tc_yaml_kind kind;
    size_t line;      /* of its key, where it has one; from 1 */
    const char *key;  /* its own, or the one of the list that it is in; NULL at the top */
    const char *text; /* for TC_YAML_TEXT */
    const tc_yaml *first, *next;
    size_t count; /* of children */
};

/* `name` is for messages. Allocates in `arena`. An empty document is an empty map. */
TC_MUST_CHECK tc_status tc_yaml_parse(const char *name, const char *text, size_t length,
                                      tc_arena *arena, const tc_yaml **out, tc_error *err);

/* NULL if the map has no such key. */
const tc_yaml *tc_yaml_find(const tc_yaml *map, const char *key);
/* Sets the place of *err to the node's line and key. */
void tc_yaml_place(const char *name, const tc_yaml *node, tc_error *err);
