#include "base/memory.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory/mappings.h"
#include "base/memory_gate.h"
#include "base/os/machine.h"
#include "base/text/size.h"

/* Large blocks come straight from the kernel, so that freeing them lowers the resident size and
 * huge pages can back them. Sanitizers see more when everything comes from malloc. */
#ifdef TERCET_SANITIZED
#define MAP_FROM SIZE_MAX
#else
#define MAP_FROM ((size_t)512 << 10)
#endif
#define MAP_GRAIN ((size_t)64 << 10) /* a multiple of every page size */
#define CACHE_LINE 64

#define SPARE_SHARE 16
#define MOST_SPARE_BYTES ((size_t)512 << 20)

struct tc_memory {
    tc_memory *parent;
    size_t limit;
    _Atomic size_t share;
    tc_memory_gate *gate; /* may be NULL */
    _Atomic size_t used;
    _Atomic int64_t until_failure;
    tc_mappings *mappings; /* the root's */
};

/* Stands just before each block. */
typedef struct {
    tc_memory *memory;
    size_t charged;
} block_header;

static tc_status out_of_memory(tc_error *err)
{
    tc_error_set(err, TC_ERR_MEMORY, "the system is out of memory");
    tc_error_hint(err, "lower --memory-limit, so that the query spills to disk sooner");
    return TC_ERR_MEMORY;
}

tc_status tc_memory_create(tc_memory *parent, size_t limit, tc_memory **out, tc_error *err)
{
    tc_memory *memory = *out = calloc(1, sizeof *memory + (parent ? 0 : sizeof(tc_mappings)));
    if (!memory)
        return out_of_memory(err);
    memory->mappings = parent ? parent->mappings : (tc_mappings *)(memory + 1);
    if (!parent)
        tc_mappings_init(memory->mappings);
    if (limit == 0)
        limit = parent ? parent->limit : (size_t)(tc_machine_memory() / 2);
    memory->parent = parent;
    memory->limit = parent ? TC_MIN(limit, parent->limit) : limit;
    memory->share = memory->limit;
    memory->until_failure = -1;
    return TC_OK;
}

void tc_memory_destroy(tc_memory *memory)
{
    assert(!memory || memory->used == 0);
    free(memory);
}

size_t tc_memory_limit(const tc_memory *memory)
{
    return memory->share;
}

size_t tc_memory_ceiling(const tc_memory *memory)
{
    return memory->limit;
}

void tc_memory_set_share(tc_memory *memory, size_t bytes)
{
    memory->share = TC_MIN(bytes, memory->limit);
}

void tc_memory_set_gate(tc_memory *memory, tc_memory_gate *gate)
{
    memory->gate = gate;
}

size_t tc_memory_used(const tc_memory *memory)
{
    return memory->used;
}

bool tc_memory_can_hold(const tc_memory *memory, size_t bytes)
{
    if (memory->gate && bytes <= memory->limit)
        return memory->gate->may_hold(memory->gate, memory->used + bytes, bytes);
    for (; memory; memory = memory->parent)
        if (bytes > memory->share / 2 || memory->used > memory->share / 2 - bytes)
            return false;
    return true;
}

bool tc_memory_fail_after(tc_memory *memory, int64_t allocations)
{
    return atomic_exchange(&memory->until_failure, allocations) >= 0;
}

static bool charge_one(tc_memory *memory, size_t bytes)
{
    if (memory->until_failure >= 0 && atomic_fetch_sub(&memory->until_failure, 1) == 0)
        return false;
    size_t used = memory->used;
    do {
        if (bytes > memory->limit - used ||
            (memory->gate && !memory->gate->may_use(memory->gate, used + bytes, bytes)))
            return false;
    } while (!atomic_compare_exchange_weak(&memory->used, &used, used + bytes));
    return true;
}

tc_status tc_memory_charge(tc_memory *memory, size_t bytes, tc_error *err)
{
    tc_memory *refusing = memory;
    while (refusing && charge_one(refusing, bytes))
        refusing = refusing->parent;
    if (!refusing)
        return TC_OK;
    for (; memory != refusing; memory = memory->parent)
        memory->used -= bytes;
    tc_error_set(err, TC_ERR_MEMORY, "the memory limit of %s is too low: %s in use, %s more needed",
                 tc_size_print(refusing->limit).text, tc_size_print(refusing->used).text,
                 tc_size_print(bytes).text);
    tc_error_hint(err, "raise --memory-limit, or use fewer --threads or columns");
    return TC_ERR_MEMORY;
}

void tc_memory_refund(tc_memory *memory, size_t bytes)
{
    for (; memory; memory = memory->parent)
        memory->used -= bytes;
}

static const tc_memory *root_of(const tc_memory *memory)
{
    while (memory->parent)
        memory = memory->parent;
    return memory;
}

void tc_memory_keep_spares(tc_memory *memory, bool goes_on)
{
    const size_t most_bytes = TC_MIN(root_of(memory)->limit / SPARE_SHARE, MOST_SPARE_BYTES);
    tc_mappings_trim(memory->mappings, goes_on ? most_bytes : 0);
}

static char *take_mapping(tc_memory *memory, size_t bytes, bool zeroed)
{
    const tc_memory *root = root_of(memory);
    const size_t used = root->used;
    /* What a spare has beyond the need is charged to nobody, so a larger one serves only while
     * little is in use. No spare is zeroed. */
    const size_t largest_spare = zeroed ? 0 : used <= root->limit / 8 ? 2 * bytes : bytes;
    return tc_mappings_take(memory->mappings, bytes, largest_spare, root->limit - used);
}

static void *allocate(tc_memory *memory, size_t count, size_t size, bool zeroed, tc_error *err)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        bytes = SIZE_MAX / 2;
    size_t charged = sizeof(block_header) + bytes + TC_PADDING;
    const bool is_mapped = charged >= MAP_FROM;
    if (is_mapped)
        charged = (CACHE_LINE + bytes + TC_PADDING + MAP_GRAIN - 1) / MAP_GRAIN * MAP_GRAIN;
    if (tc_memory_charge(memory, charged, err) != TC_OK)
        return NULL;

    char *start = is_mapped ? take_mapping(memory, charged, zeroed)
                  : zeroed  ? calloc(1, charged)
                            : malloc(charged);
    if (!start) {
        tc_memory_refund(memory, charged);
        out_of_memory(err);
        return NULL;
    }
    block_header *header =
        (block_header *)(is_mapped ? start + CACHE_LINE - sizeof *header : start);
    *header = (block_header){memory, charged};
    return header + 1;
}

void *tc_alloc(tc_memory *memory, size_t count, size_t size, tc_error *err)
{
    return allocate(memory, count, size, false, err);
}

void *tc_alloc_zeroed(tc_memory *memory, size_t count, size_t size, tc_error *err)
{
    return allocate(memory, count, size, true, err);
}

void tc_free(void *block)
{
    if (!block)
        return;
    block_header *header = (block_header *)block - 1;
    const block_header freed = *header;
    if (freed.charged >= MAP_FROM) {
        tc_mappings_give(freed.memory->mappings, (char *)block - CACHE_LINE);
    } else {
        free(header);
    }
    tc_memory_refund(freed.memory, freed.charged);
}

tc_status tc_grow(tc_memory *memory, void *items, size_t *capacity, size_t needed, size_t size,
                  tc_error *err)
{
    void *old;
    memcpy(&old, items, sizeof old);
    if (old && needed <= *capacity)
        return TC_OK;
    const size_t grown = TC_MAX(needed, *capacity * 2);
    void *fresh = tc_alloc(memory, grown, size, err);
    if (!fresh)
        return TC_ERR_MEMORY;
    if (old)
        memcpy(fresh, old, *capacity * size);
    tc_free(old);
    memcpy(items, &fresh, sizeof fresh);
    *capacity = grown;
    return TC_OK;
}
