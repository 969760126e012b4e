/* A thread-safe reference count. The last holder to let go destroys the object. */
#pragma once
#include <stdatomic.h>
#include <stddef.h>

/* First member of what is shared. */
typedef struct tc_shared {
    _Atomic size_t holders;
    void (*destroy)(struct tc_shared *self);
} tc_shared;

static inline void *tc_shared_hold(tc_shared *shared)
{
    shared->holders++;
    return shared;
}

static inline void tc_shared_drop(tc_shared *shared)
{
    if (--shared->holders == 0)
        shared->destroy(shared);
}
