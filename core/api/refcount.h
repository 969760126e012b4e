/* A thread-safe reference count. The last holder to let go destroys the object. */
#pragma once
#include <stdatomic.h>
#include <stddef.h>

/* First member of what is shared. */
typedef struct tc_refcount {
    _Atomic size_t holders;
    void (*destroy)(struct tc_refcount *self);
} tc_refcount;

static inline void *tc_refcount_hold(tc_refcount *refcount)
{
    refcount->holders++;
    return refcount;
}

static inline void tc_refcount_drop(tc_refcount *refcount)
{
    if (--refcount->holders == 0)
        refcount->destroy(refcount);
}
