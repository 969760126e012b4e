/* Lets the owner of a budget hand it out in parts that change while it is in use. */
#pragma once
#include "base/memory.h"

typedef struct tc_memory_gate tc_memory_gate;

/* First member of its owner. The methods are called from any thread, and must not wait. `total` is
 * what the budget would have in use with the `bytes` more. */
struct tc_memory_gate {
    /* Asked before each charge, which must also fit the limits. */
    bool (*may_use)(tc_memory_gate *gate, size_t total, size_t bytes);
    /* Answers tc_memory_can_hold. */
    bool (*may_hold)(tc_memory_gate *gate, size_t total, size_t bytes);
};

/* While no other thread uses the budget. NULL removes the gate. */
void tc_memory_set_gate(tc_memory *memory, tc_memory_gate *gate);

/* Sets what tc_memory_limit reports, and so how large operators make their buffers. Charges are
 * still refused only at the ceiling. */
void tc_memory_set_share(tc_memory *memory, size_t bytes);
/* The limit that the budget was created with. */
size_t tc_memory_ceiling(const tc_memory *memory);

/* Lets the root of this budget keep some large blocks that are freed, within its limit, and use
 * them again. Each call gives back those that were already kept at the call before. Without
 * `goes_on` it gives back all, and keeps no more. */
void tc_memory_keep_spares(tc_memory *memory, bool goes_on);
