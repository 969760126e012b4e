/* Which reducer gets a key. Heavy keys are placed one by one, and the others by slots of their
 * hash, so that the reducers' loads are as even as whole partitions allow. */
#pragma once
#include "net/wire.h"

typedef struct {
    uint64_t key; /* its hash */
    double weight;
} tc_key_weight;

/* Adds up estimated weights by key. Start with {.memory = budget}. */
typedef struct {
    tc_memory *memory;
    tc_key_weight *keys;
    size_t count, capacity;
    double rest; /* of the keys that are too light to list */
} tc_skew_estimate;

TC_MUST_CHECK tc_status tc_skew_estimate_add(tc_skew_estimate *skew, uint64_t key, double weight,
                                             tc_error *err);
/* Adds a fragment's estimate, which is not trusted. */
TC_MUST_CHECK tc_status tc_skew_estimate_add_weights(tc_skew_estimate *skew,
                                                     const Tercet__Weights *weights, tc_error *err);
void tc_skew_estimate_release(tc_skew_estimate *skew);

/* Both fill an initialised message with arrays in `arena`. */
TC_MUST_CHECK tc_status tc_skew_estimate_to_weights(tc_skew_estimate *skew, tc_arena *arena,
                                                    Tercet__Weights *out, tc_error *err);
/* `reducers` are members, at least one. */
TC_MUST_CHECK tc_status tc_skew_estimate_to_routing(tc_skew_estimate *skew, const uint8_t *reducers,
                                                    size_t count, tc_arena *arena,
                                                    Tercet__Routing *out, tc_error *err);

/* The member that reduces the key with that hash. */
uint32_t tc_routing_find(const Tercet__Routing *routing, uint64_t key);
