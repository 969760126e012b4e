/* A thread-safe reference count. The last holder to let go destroys the object. */
#pragma once
#include "base/reference.h"

/* First member of what is shared. */
typedef struct tc_refcount {
    tc_references holders;
    void (*destroy)(struct tc_refcount *self);
} tc_refcount;

static inline void *tc_refcount_hold(tc_refcount *refcount)
{
    tc_reference_add(&refcount->holders);
    return refcount;
}

static inline void tc_refcount_drop(tc_refcount *refcount)
{
    if (tc_reference_drop(&refcount->holders))
        refcount->destroy(refcount);
}
