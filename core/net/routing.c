#include "net/routing.h"

#include <math.h>
#include <stdlib.h>

/* A key is heavy from this part of the whole, which bounds their number too. */
#define HEAVY_FRACTION 1024
#define SLOTS 1024

tc_status tc_scale_add(tc_scale *scale, uint64_t key, double weight, tc_error *err)
{
    TC_TRY(tc_grow(scale->memory, &scale->keys, &scale->capacity, scale->count + 1,
                   sizeof *scale->keys, err));
    scale->keys[scale->count++] = (tc_key_weight){key, weight};
    return TC_OK;
}

static double sane(double weight)
{
    return weight > 0 ? fmin(weight, 0x1p64) : 0;
}

tc_status tc_scale_add_weights(tc_scale *scale, const Tercet__Weights *weights, tc_error *err)
{
    const size_t count = TC_MIN(TC_MIN(weights->n_keys, weights->n_weights), HEAVY_FRACTION);
    for (size_t i = 0; i < count; i++)
        TC_TRY(tc_scale_add(scale, weights->keys[i], sane(weights->weights[i]), err));
    scale->rest += sane(weights->rest);
    return TC_OK;
}

void tc_scale_release(tc_scale *scale)
{
    tc_free(scale->keys);
    *scale = (tc_scale){.memory = scale->memory};
}

static int by_key(const void *left, const void *right)
{
    const tc_key_weight *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static int heaviest_first(const void *left, const void *right)
{
    const tc_key_weight *a = left, *b = right;
    return a->weight == b->weight ? by_key(a, b) : a->weight < b->weight ? 1 : -1;
}

static void sort(tc_scale *scale, int (*order)(const void *, const void *))
{
    if (scale->count > 1)
        qsort(scale->keys, scale->count, sizeof *scale->keys, order);
}

/* Leaves each heavy key once, in the order of the hashes. */
static void keep_heavy(tc_scale *scale)
{
    double total = scale->rest;
    for (size_t i = 0; i < scale->count; i++)
        total += scale->keys[i].weight;
    sort(scale, by_key);
    size_t kept = 0;
    for (size_t i = 0; i < scale->count;) {
        tc_key_weight sum = {scale->keys[i].key, 0};
        for (; i < scale->count && scale->keys[i].key == sum.key; i++)
            sum.weight += scale->keys[i].weight;
        if (sum.weight > total / HEAVY_FRACTION)
            scale->keys[kept++] = sum;
        else
            scale->rest += sum.weight;
    }
    scale->count = kept;
}

tc_status tc_scale_to_weights(tc_scale *scale, tc_arena *arena, Tercet__Weights *out, tc_error *err)
{
    keep_heavy(scale);
    out->keys = tc_arena_alloc(arena, scale->count, sizeof *out->keys, err);
    out->weights = tc_arena_alloc(arena, scale->count, sizeof *out->weights, err);
    if (!out->keys || !out->weights)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < scale->count; i++) {
        out->keys[i] = scale->keys[i].key;
        out->weights[i] = scale->keys[i].weight;
    }
    out->n_keys = out->n_weights = scale->count;
    out->rest = scale->rest;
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

tc_status tc_scale_to_routing(tc_scale *scale, const uint8_t *reducers, size_t count,
                              tc_arena *arena, Tercet__Routing *out, tc_error *err)
{
    keep_heavy(scale);
    out->n_heavy_keys = scale->count;
    out->heavy_keys = tc_arena_alloc(arena, scale->count, sizeof *out->heavy_keys, err);
    out->heavy_reducers =
        (ProtobufCBinaryData){scale->count, tc_arena_alloc(arena, scale->count, 1, err)};
    out->slots = (ProtobufCBinaryData){SLOTS, tc_arena_alloc(arena, SLOTS, 1, err)};
    if (!out->heavy_keys || !out->heavy_reducers.data || !out->slots.data)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < scale->count; i++)
        out->heavy_keys[i] = scale->keys[i].key;

    double loads[TC_MAX_WORKERS] = {0};
    sort(scale, heaviest_first);
    for (size_t i = 0; i < scale->count; i++)
        out->heavy_reducers.data[search(out, scale->keys[i].key)] =
            reducers[add_to_lightest(loads, count, scale->keys[i].weight)];
    /* Keys that no probe saw weigh something too. */
    const double rest = fmax(scale->rest, scale->count ? loads[0] / HEAVY_FRACTION : 1);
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
