#include "base/memory.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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
#define HUGE_PAGE ((size_t)2 << 20)
#define MAP_GRAIN ((size_t)64 << 10) /* a multiple of every page size */
#define CACHE_LINE 64

/* Fresh pages cost more than most work on them, so a server keeps some freed mappings. */
#define MOST_SPARES 128
#define SPARE_SHARE 16
#define MOST_SPARE_BYTES ((size_t)512 << 20)

typedef struct {
    char *start;
    size_t bytes;
} mapping;

typedef struct {
    pthread_mutex_t lock;
    size_t most_bytes; /* 0 while none are kept */
    size_t bytes, count;
    size_t old_count;           /* kept since before the last call of tc_memory_keep_spares */
    mapping items[MOST_SPARES]; /* the oldest first */
} spare_list;

struct tc_memory {
    tc_memory *parent;
    size_t limit;
    _Atomic size_t share;
    tc_memory_gate *gate; /* may be NULL */
    _Atomic size_t used;
    _Atomic int64_t until_failure;
    spare_list *spares; /* the root's */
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
    tc_memory *memory = *out = calloc(1, sizeof *memory + (parent ? 0 : sizeof(spare_list)));
    if (!memory)
        return out_of_memory(err);
    memory->spares = parent ? parent->spares : (spare_list *)(memory + 1);
    if (!parent)
        pthread_mutex_init(&memory->spares->lock, NULL);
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

static const tc_memory *root_of(const tc_memory *memory)
{
    while (memory->parent)
        memory = memory->parent;
    return memory;
}

/* Needs the lock. */
static mapping remove_spare(spare_list *spares, size_t index)
{
    const mapping removed = spares->items[index];
    memmove(&spares->items[index], &spares->items[index + 1],
            (--spares->count - index) * sizeof removed);
    spares->old_count -= index < spares->old_count;
    spares->bytes -= removed.bytes;
    return removed;
}

/* Needs the lock. */
static void unmap_oldest_spare(spare_list *spares)
{
    const mapping oldest = remove_spare(spares, 0);
    munmap(oldest.start, oldest.bytes);
}

void tc_memory_keep_spares(tc_memory *memory, bool goes_on)
{
    spare_list *spares = memory->spares;
    pthread_mutex_lock(&spares->lock);
    while ((goes_on ? spares->old_count : spares->count) > 0)
        unmap_oldest_spare(spares);
    spares->old_count = spares->count;
    spares->most_bytes =
        goes_on ? TC_MIN(root_of(memory)->limit / SPARE_SHARE, MOST_SPARE_BYTES) : 0;
    pthread_mutex_unlock(&spares->lock);
}

/* The newest of the smallest spares that fit; its start is NULL if there is none. What a spare has
 * beyond the need is charged to nobody, so a larger one serves only while little is in use. */
static mapping take_spare(tc_memory *memory, size_t bytes, bool may_reuse)
{
    const tc_memory *root = root_of(memory);
    spare_list *spares = memory->spares;
    size_t best = MOST_SPARES, best_bytes = root->used <= root->limit / 8 ? 2 * bytes : bytes;
    pthread_mutex_lock(&spares->lock);
    for (size_t i = 0; may_reuse && i < spares->count; i++) {
        if (spares->items[i].bytes >= bytes && spares->items[i].bytes <= best_bytes) {
            best = i;
            best_bytes = spares->items[i].bytes;
        }
    }
    const mapping taken = best < MOST_SPARES ? remove_spare(spares, best) : (mapping){0};
    while (spares->bytes > root->limit - root->used)
        unmap_oldest_spare(spares);
    pthread_mutex_unlock(&spares->lock);
    return taken;
}

static void keep_or_unmap(spare_list *spares, mapping freed)
{
    pthread_mutex_lock(&spares->lock);
    const bool keeps = freed.bytes <= spares->most_bytes / 2;
    while (keeps &&
           (spares->count == MOST_SPARES || spares->bytes + freed.bytes > spares->most_bytes))
        unmap_oldest_spare(spares);
    if (keeps) {
        spares->items[spares->count++] = freed;
        spares->bytes += freed.bytes;
    }
    pthread_mutex_unlock(&spares->lock);
    if (!keeps)
        munmap(freed.start, freed.bytes);
}

/* A mapping begins with its size. Only a fresh one is zeroed. */
static char *find_mapping(tc_memory *memory, size_t bytes, bool zeroed)
{
    char *start = take_spare(memory, bytes, !zeroed).start;
    if (!start && (start = map_block(bytes)))
        *(size_t *)start = bytes;
    return start;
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

    char *start = is_mapped ? find_mapping(memory, charged, zeroed)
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
        char *start = (char *)block - CACHE_LINE;
        keep_or_unmap(freed.memory->spares, (mapping){start, *(size_t *)start});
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
