/* Longest-processing-time-first scheduling. The heavy keys are placed from the heaviest down, each
 * on the reducer with the least load so far. The weight of all other keys is divided evenly among
 * the slots, which are then placed in the same way. */
#include "net/exchange/routing.h"

#include <math.h>
#include <stdlib.h>

/* A key is heavy from this part of the whole, which bounds their number too. */
#define HEAVY_FRACTION 1024
#define SLOTS 1024

tc_status tc_skew_estimate_add(tc_skew_estimate *skew, uint64_t key, double weight, tc_error *err)
{
    TC_TRY(tc_grow(skew->memory, &skew->keys, &skew->capacity, skew->count + 1, sizeof *skew->keys,
                   err));
    skew->keys[skew->count++] = (tc_key_weight){key, weight};
    return TC_OK;
}

static double sane(double weight)
{
    return weight > 0 ? fmin(weight, 0x1p64) : 0;
}

tc_status tc_skew_estimate_add_weights(tc_skew_estimate *skew, const Tercet__Weights *weights,
                                       tc_error *err)
{
    const size_t count = TC_MIN(TC_MIN(weights->n_keys, weights->n_weights), HEAVY_FRACTION);
    for (size_t i = 0; i < count; i++)
        TC_TRY(tc_skew_estimate_add(skew, weights->keys[i], sane(weights->weights[i]), err));
    skew->rest += sane(weights->rest);
    return TC_OK;
}

void tc_skew_estimate_release(tc_skew_estimate *skew)
{
    tc_free(skew->keys);
    *skew = (tc_skew_estimate){.memory = skew->memory};
}

static int by_key(const void *left, const void *right)
{
    const tc_key_weight *a = left, *b = right;
    return TC_THREE_WAY(a->key, b->key);
}

static int heaviest_first(const void *left, const void *right)
{
    const tc_key_weight *a = left, *b = right;
    return a->weight == b->weight ? by_key(a, b) : a->weight < b->weight ? 1 : -1;
}

static void sort(tc_skew_estimate *skew, int (*order)(const void *, const void *))
{
    if (skew->count > 1)
        qsort(skew->keys, skew->count, sizeof *skew->keys, order);
}

/* Leaves each heavy key once, in the order of the hashes. */
static void keep_heavy(tc_skew_estimate *skew)
{
    double total = skew->rest;
    for (size_t i = 0; i < skew->count; i++)
        total += skew->keys[i].weight;
    sort(skew, by_key);
    size_t kept = 0;
    for (size_t i = 0; i < skew->count;) {
        tc_key_weight sum = {skew->keys[i].key, 0};
        for (; i < skew->count && skew->keys[i].key == sum.key; i++)
            sum.weight += skew->keys[i].weight;
        if (sum.weight > total / HEAVY_FRACTION)
            skew->keys[kept++] = sum;
        else
            skew->rest += sum.weight;
    }
    skew->count = kept;
}

tc_status tc_skew_estimate_to_weights(tc_skew_estimate *skew, tc_arena *arena, Tercet__Weights *out,
                                      tc_error *err)
{
    keep_heavy(skew);
    out->keys = tc_arena_alloc(arena, skew->count, sizeof *out->keys, err);
    out->weights = tc_arena_alloc(arena, skew->count, sizeof *out->weights, err);
    if (!out->keys || !out->weights)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < skew->count; i++) {
        out->keys[i] = skew->keys[i].key;
        out->weights[i] = skew->keys[i].weight;
    }
    out->n_keys = out->n_weights = skew->count;
    out->rest = skew->rest;
    return TC_OK;
}

/* The first heavy key that is not below `key`. */
static size_t search(const Tercet__Routing *routing, uint64_t key)
{
    size_t first = 0, count = routing->n_heavy_keys;
    for (; count > 1; count -= count / 2)
        first += routing->heavy_keys[first + count / 2 - 1] < key ? count / 2 : 0;
    return first + (count == 1 && routing->heavy_keys[first] < key);
}

static size_t add_to_lightest(double *loads, size_t count, double weight)
{
    size_t lightest = 0;
    for (size_t i = 1; i < count; i++)
        if (loads[i] < loads[lightest])
            lightest = i;
    loads[lightest] += weight;
    return lightest;
}

tc_status tc_skew_estimate_to_routing(tc_skew_estimate *skew, const uint8_t *reducers, size_t count,
                                      tc_arena *arena, Tercet__Routing *out, tc_error *err)
{
    keep_heavy(skew);
    out->n_heavy_keys = skew->count;
    out->heavy_keys = tc_arena_alloc(arena, skew->count, sizeof *out->heavy_keys, err);
    out->heavy_reducers =
        (ProtobufCBinaryData){skew->count, tc_arena_alloc(arena, skew->count, 1, err)};
    out->slots = (ProtobufCBinaryData){SLOTS, tc_arena_alloc(arena, SLOTS, 1, err)};
    if (!out->heavy_keys || !out->heavy_reducers.data || !out->slots.data)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < skew->count; i++)
        out->heavy_keys[i] = skew->keys[i].key;

    double loads[TC_MAX_WORKERS] = {0};
    sort(skew, heaviest_first);
    for (size_t i = 0; i < skew->count; i++)
        out->heavy_reducers.data[search(out, skew->keys[i].key)] =
            reducers[add_to_lightest(loads, count, skew->keys[i].weight)];
    /* Keys that no probe saw weigh something too. */
    const double rest = fmax(skew->rest, skew->count ? loads[0] / HEAVY_FRACTION : 1);
    for (size_t i = 0; i < SLOTS; i++)
        out->slots.data[i] = reducers[add_to_lightest(loads, count, rest / SLOTS)];
    return TC_OK;
}

uint32_t tc_routing_find(const Tercet__Routing *routing, uint64_t key)
{
    const size_t heavy = search(routing, key);
    if (heavy < routing->n_heavy_keys && routing->heavy_keys[heavy] == key)
        return routing->heavy_reducers.data[heavy];
    /* From the middle of the hash: tables use its ends, and a reducer's keys must spread there. */
    return routing->slots.data[(key >> 24 & UINT16_MAX) * routing->slots.len >> 16];
}
