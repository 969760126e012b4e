#include "base/memory/mappings.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

void tc_mappings_init(tc_mappings *spares)
{
    *spares = (tc_mappings){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static char *map_block(size_t bytes)
{
    const size_t slack = bytes >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *mapped =
        mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    if (slack == 0)
        return mapped;
    const size_t lead = -(uintptr_t)mapped % HUGE_PAGE;
    if (lead > 0)
        munmap(mapped, lead);
    munmap(mapped + lead + bytes, slack - lead);
    madvise(mapped + lead, bytes, MADV_HUGEPAGE);
    return mapped + lead;
}

/* Needs the lock. */
static tc_mapping remove_spare(tc_mappings *spares, size_t index)
{
    const tc_mapping removed = spares->items[index];
    memmove(&spares->items[index], &spares->items[index + 1],
            (--spares->count - index) * sizeof removed);
    spares->old_count -= index < spares->old_count;
    spares->bytes -= removed.bytes;
    return removed;
}

/* Needs the lock. */
static void unmap_oldest_spare(tc_mappings *spares)
{
    const tc_mapping oldest = remove_spare(spares, 0);
    munmap(oldest.start, oldest.bytes);
}

/* Of the smallest spares that fit, takes the newest. */
char *tc_mappings_take(tc_mappings *spares, size_t bytes, size_t largest_spare, size_t room)
{
    size_t best = TC_MOST_SPARES, best_bytes = largest_spare;
    pthread_mutex_lock(&spares->lock);
    for (size_t i = 0; i < spares->count; i++) {
        if (spares->items[i].bytes >= bytes && spares->items[i].bytes <= best_bytes) {
            best = i;
            best_bytes = spares->items[i].bytes;
        }
    }
    char *start = best < TC_MOST_SPARES ? remove_spare(spares, best).start : NULL;
    while (spares->bytes > room)
        unmap_oldest_spare(spares);
    pthread_mutex_unlock(&spares->lock);
    if (!start && (start = map_block(bytes)))
        *(size_t *)start = bytes;
    return start;
}

void tc_mappings_give(tc_mappings *spares, char *start)
{
    const tc_mapping freed = {start, *(size_t *)start};
    pthread_mutex_lock(&spares->lock);
    const bool keeps = freed.bytes <= spares->most_bytes / 2;
    while (keeps &&
           (spares->count == TC_MOST_SPARES || spares->bytes + freed.bytes > spares->most_bytes))
        unmap_oldest_spare(spares);
    if (keeps) {
        spares->items[spares->count++] = freed;
        spares->bytes += freed.bytes;
    }
    pthread_mutex_unlock(&spares->lock);
    if (!keeps)
        munmap(freed.start, freed.bytes);
}

void tc_mappings_trim(tc_mappings *spares, size_t most_bytes)
{
    pthread_mutex_lock(&spares->lock);
    while ((most_bytes > 0 ? spares->old_count : spares->count) > 0)
        unmap_oldest_spare(spares);
    spares->old_count = spares->count;
    spares->most_bytes = most_bytes;
    pthread_mutex_unlock(&spares->lock);
}
