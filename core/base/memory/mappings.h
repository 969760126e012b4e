/* Large blocks of memory from the kernel. Fresh pages cost more than most work on them, so a server
 * keeps some freed mappings as spares, and uses them again. Thread-safe. */
#pragma once
#include <pthread.h>
#include <stddef.h>

#define TC_MOST_SPARES 128

typedef struct {
    char *start;
    size_t bytes;
} tc_mapping;

typedef struct {
    pthread_mutex_t lock;
    size_t most_bytes; /* 0 while no spares are kept */
    size_t bytes, count;
    size_t old_count;                 /* kept since before the last trim */
    tc_mapping items[TC_MOST_SPARES]; /* the oldest first */
} tc_mappings;

/* It keeps no spares until it is trimmed. */
void tc_mappings_init(tc_mappings *spares);
/* A spare of `bytes` to `largest_spare`, else fresh zeroed pages, else NULL. The first size_t of a
 * mapping holds its size, and must not be changed. The other spares are cut down to `room`. */
char *tc_mappings_take(tc_mappings *spares, size_t bytes, size_t largest_spare, size_t room);
void tc_mappings_give(tc_mappings *spares, char *start);
/* Unmaps the spares that have not been used since the last trim, and from now on keeps up to
 * `most_bytes`. With 0, unmaps all. */
void tc_mappings_trim(tc_mappings *spares, size_t most_bytes);
