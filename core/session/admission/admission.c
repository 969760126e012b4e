/* Admission. Of the server's budget, 1/8 is left to the store, 1/8 is a pool for small queries, and
 * the rest is two large grants. Nobody can tell a query's size beforehand, so each starts at once
 * and leases from the pool as it grows, up to 1/64 of the budget. Beyond that it takes a large
 * grant where it stands. If none is free its allocations fail, so it frees everything, queues, and
 * starts again. With a large grant it spills as usual. If it still runs out of memory, it runs once
 * more with both grants, and may then use all that a client may.
 *
 * A write cannot start again, and may hold locks that others need, so it never waits and is never
 * refused. Without a large grant it only gets a small share, and spills sooner.
 *
 * Invariant: a statement that waits holds no grant, lease, snapshot or lock. So the waiting ones
 * cannot deadlock, and leave the pool to the small queries. */
#include "session/admission/admission.h"

#include <pthread.h>

#include "base/memory_gate.h"
#include "base/os/clock.h"

#define LARGE_GRANTS 2U
#define LEAST_SMALL_BYTES ((size_t)8 << 20)
/* A query needs no lease for this much, so that the slightest ones run when the pool is empty. */
#define UNLEASED_BYTES ((size_t)256 << 10)
#define MESSAGE_BYTES ((size_t)8 << 10)
/* Cancelling only sets a flag, so a waiting statement must look at it now and then. */
#define LOOK_NANOS (20 * TC_NANOS_PER_MS)

struct tc_admission {
    tc_memory *memory, *store_memory;
    size_t small_bytes, large_bytes; /* of one statement */

    pthread_mutex_t lock; /* guards the rest, and all changes of the grants */
    pthread_cond_t freed;
    size_t pool_bytes; /* not leased */
    unsigned free_grants, uploads, waiting;
    tc_grant *queue; /* for large grants, oldest first */
};

typedef enum {
    USE_NONE,
    USE_QUERY,
    USE_REFUSED_QUERY, /* it is on its way out, to wait for `wanted` */
    USE_WRITE,
    USE_UPLOAD,
} grant_use;

struct tc_grant {
    tc_memory_gate gate;
    tc_admission *admission;
    tc_memory *memory;
    _Atomic grant_use use;
    _Atomic size_t base;      /* what the client had in use before the statement */
    _Atomic size_t allowance; /* what it may add without asking */
    _Atomic unsigned large_grants;
    atomic_bool is_in_transaction;
    _Atomic size_t wanted;
    size_t lease;
    tc_grant *next;
};

tc_status tc_admission_create(tc_memory *memory, tc_admission **out, tc_error *err)
{
    const size_t eighth = tc_memory_limit(memory) / 8;
    tc_memory *store_memory;
    *out = NULL;
    TC_TRY(tc_memory_create(memory, 0, &store_memory, err));
    tc_memory_set_share(store_memory, eighth);
    if (!(*out = tc_alloc(memory, 1, sizeof **out, err))) {
        tc_memory_destroy(store_memory);
        return TC_ERR_MEMORY;
    }
    **out = (tc_admission){.memory = memory,
                           .store_memory = store_memory,
                           .small_bytes = TC_MIN(TC_MAX(eighth / 8, LEAST_SMALL_BYTES), eighth),
                           .large_bytes = 3 * eighth,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .freed = PTHREAD_COND_INITIALIZER,
                           .pool_bytes = eighth,
                           .free_grants = LARGE_GRANTS};
    return TC_OK;
}

void tc_admission_destroy(tc_admission *admission)
{
    if (admission)
        tc_memory_destroy(admission->store_memory);
    tc_free(admission);
}

tc_memory *tc_admission_store_memory(const tc_admission *admission)
{
    return admission->store_memory;
}

tc_admission_load tc_admission_measure(tc_admission *admission)
{
    pthread_mutex_lock(&admission->lock);
    const tc_admission_load load = {LARGE_GRANTS - admission->free_grants, admission->waiting};
    pthread_mutex_unlock(&admission->lock);
    return load;
}

/* The functions from here to `grow` need the lock. */

static void return_lease(tc_grant *grant)
{
    tc_admission *admission = grant->admission;
    admission->pool_bytes += grant->lease;
    grant->lease = 0;
    if (admission->waiting > 0)
        pthread_cond_broadcast(&admission->freed);
}

/* Gives back all that it has, and starts afresh. */
static void reset(tc_grant *grant, grant_use use, size_t share)
{
    tc_admission *admission = grant->admission;
    admission->free_grants += grant->large_grants;
    admission->uploads -= grant->use == USE_UPLOAD;
    admission->uploads += use == USE_UPLOAD;
    return_lease(grant);
    grant->large_grants = 0;
    grant->use = use;
    grant->base = tc_memory_used(grant->memory);
    grant->allowance = use == USE_QUERY ? UNLEASED_BYTES : SIZE_MAX;
    tc_memory_set_share(grant->memory, share);
}

static bool is_turn_of(const tc_grant *grant, unsigned count)
{
    const tc_admission *admission = grant->admission;
    return admission->free_grants >= count && (!admission->queue || admission->queue == grant);
}

static bool take_large(tc_grant *grant, unsigned count)
{
    tc_admission *admission = grant->admission;
    if (!is_turn_of(grant, count))
        return false;
    const size_t bytes = count == 1 ? admission->large_bytes : SIZE_MAX;
    admission->free_grants -= count;
    return_lease(grant);
    tc_memory_set_share(grant->memory, bytes);
    grant->allowance = grant->use == USE_QUERY ? bytes : SIZE_MAX;
    grant->large_grants = count;
    return true;
}

/* Takes half as much again, so that a growing query seldom asks. */
static bool take_lease(tc_grant *grant, size_t bytes)
{
    tc_admission *admission = grant->admission;
    const size_t available = TC_MIN(admission->pool_bytes + grant->lease, admission->small_bytes);
    if (bytes > available)
        return false;
    admission->pool_bytes += grant->lease;
    grant->allowance = grant->lease = TC_MIN(bytes + bytes / 2, available);
    admission->pool_bytes -= grant->lease;
    return true;
}

/* Whether a query may have `bytes` in all. */
static bool grow(tc_grant *grant, size_t bytes)
{
    pthread_mutex_lock(&grant->admission->lock);
    if (grant->use == USE_QUERY && grant->large_grants == 0 && bytes > grant->allowance &&
        !take_lease(grant, bytes) && !take_large(grant, 1)) {
        grant->wanted = bytes;
        grant->use = USE_REFUSED_QUERY;
        grant->allowance = 0;
    }
    const bool fits = bytes <= grant->allowance;
    pthread_mutex_unlock(&grant->admission->lock);
    return fits;
}

static size_t added_bytes(const tc_grant *grant, size_t total)
{
    const size_t base = grant->base;
    return total - TC_MIN(base, total);
}

static bool may_use(tc_memory_gate *gate, size_t total, size_t bytes)
{
    tc_grant *grant = (tc_grant *)gate;
    const size_t added = added_bytes(grant, total);
    if (added <= grant->allowance || grow(grant, added))
        return true;
    /* On its way out, a refused query may have to tell its workers to stop. */
    return grant->use == USE_REFUSED_QUERY && bytes <= MESSAGE_BYTES &&
           added <= grant->wanted + UNLEASED_BYTES;
}

static void try_large(tc_grant *grant)
{
    pthread_mutex_lock(&grant->admission->lock);
    if (grant->large_grants == 0)
        (void)take_large(grant, 1);
    pthread_mutex_unlock(&grant->admission->lock);
}

static bool may_hold(tc_memory_gate *gate, size_t total, size_t bytes)
{
    tc_grant *grant = (tc_grant *)gate;
    const tc_admission *admission = grant->admission;
    const grant_use use = grant->use;
    /* What no statement's end will free, such as a transaction's rows, gets little room. */
    if (use == USE_NONE || (grant->is_in_transaction && (use == USE_WRITE || use == USE_UPLOAD)))
        return total <= admission->small_bytes / 2 && tc_memory_can_hold(admission->memory, bytes);
    if (use == USE_UPLOAD)
        return total <= tc_memory_limit(grant->memory) / 2 &&
               tc_memory_can_hold(admission->memory, bytes);

    const size_t added = added_bytes(grant, total);
    if (added > admission->small_bytes / 2 && grant->large_grants == 0) {
        if (use == USE_WRITE)
            try_large(grant);
        else if (!grow(grant, admission->small_bytes + 1))
            return false;
    }
    /* The store and idle clients may have taken more than was left for them. */
    return added <= tc_memory_limit(grant->memory) / 2 &&
           total <= tc_memory_ceiling(grant->memory) / 2 &&
           tc_memory_used(admission->memory) + bytes <= tc_memory_limit(admission->memory) / 4 * 3;
}

tc_status tc_grant_create(tc_admission *admission, tc_memory *memory, tc_grant **out, tc_error *err)
{
    if (!(*out = tc_alloc(admission->memory, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    **out = (tc_grant){{may_use, may_hold}, admission, memory, .allowance = SIZE_MAX};
    tc_memory_set_gate(memory, &(*out)->gate);
    return TC_OK;
}

void tc_grant_destroy(tc_grant *grant)
{
    if (grant)
        tc_memory_set_gate(grant->memory, NULL);
    tc_free(grant);
}

void tc_grant_begin_query(tc_grant *grant)
{
    tc_admission *admission = grant->admission;
    pthread_mutex_lock(&admission->lock);
    /* Without a large grant in sight, small buffers give it the best chance to stay small. */
    reset(grant, USE_QUERY, is_turn_of(grant, 1) ? admission->large_bytes : admission->small_bytes);
    pthread_mutex_unlock(&admission->lock);
}

static tc_grant **find_in_queue(tc_admission *admission, const tc_grant *grant)
{
    tc_grant **link = &admission->queue;
    while (*link != grant)
        link = &(*link)->next;
    return link;
}

/* Needs the lock. A query for which only the pool was short does not queue behind the large ones:
 * it takes a lease of `bytes` or a large grant, whichever is free first. */
static tc_status await(tc_grant *grant, const tc_context *context, size_t bytes, unsigned count,
                       tc_error *err)
{
    tc_admission *admission = grant->admission;
    const bool queues = bytes > admission->small_bytes;
    tc_status status = TC_OK;
    grant->next = NULL;
    if (queues)
        *find_in_queue(admission, NULL) = grant;
    admission->waiting++;
    while (status == TC_OK && !take_lease(grant, bytes) && !take_large(grant, count)) {
        const struct timespec until = tc_clock_deadline(LOOK_NANOS);
        pthread_cond_timedwait(&admission->freed, &admission->lock, &until);
        status = tc_context_check(context, err);
    }
    admission->waiting--;
    if (queues)
        *find_in_queue(admission, grant) = grant->next;
    pthread_cond_broadcast(&admission->freed);
    if (status != TC_OK)
        tc_error_wrap(err, "while waiting for other statements to free memory");
    return status;
}

tc_status tc_grant_await_more(tc_grant *grant, const tc_context *context, tc_status status,
                              tc_error *err)
{
    tc_admission *admission = grant->admission;
    pthread_mutex_lock(&admission->lock);
    const bool was_refused = grant->use == USE_REFUSED_QUERY;
    const unsigned had = grant->large_grants;
    if (status != TC_ERR_CANCELLED &&
        (was_refused || (status == TC_ERR_MEMORY && had < LARGE_GRANTS))) {
        const bool is_small = was_refused && grant->wanted <= admission->small_bytes;
        reset(grant, USE_QUERY, admission->small_bytes);
        status = await(grant, context, is_small ? grant->wanted : SIZE_MAX, had + 1, err);
    }
    pthread_mutex_unlock(&admission->lock);
    return status;
}

void tc_grant_begin_write(tc_grant *grant)
{
    pthread_mutex_lock(&grant->admission->lock);
    reset(grant, USE_WRITE, grant->admission->small_bytes);
    (void)take_large(grant, 1);
    pthread_mutex_unlock(&grant->admission->lock);
}

void tc_grant_begin_upload(tc_grant *grant)
{
    tc_admission *admission = grant->admission;
    pthread_mutex_lock(&admission->lock);
    const unsigned uploads = admission->uploads + (grant->use != USE_UPLOAD);
    const size_t part = admission->free_grants * admission->large_bytes / LARGE_GRANTS / uploads;
    reset(grant, USE_UPLOAD, TC_MAX(part, admission->small_bytes));
    pthread_mutex_unlock(&admission->lock);
}

void tc_grant_set_in_transaction(tc_grant *grant, bool is_in_transaction)
{
    grant->is_in_transaction = is_in_transaction;
}

void tc_grant_stop_refusing(tc_grant *grant)
{
    pthread_mutex_lock(&grant->admission->lock);
    grant->use = USE_NONE;
    grant->allowance = SIZE_MAX;
    pthread_mutex_unlock(&grant->admission->lock);
}

static void give_back(tc_grant *grant, size_t share)
{
    pthread_mutex_lock(&grant->admission->lock);
    reset(grant, USE_NONE, share);
    pthread_mutex_unlock(&grant->admission->lock);
}

void tc_grant_begin_reply(tc_grant *grant)
{
    give_back(grant, grant->admission->small_bytes);
}

void tc_grant_end(tc_grant *grant)
{
    give_back(grant, SIZE_MAX);
}
