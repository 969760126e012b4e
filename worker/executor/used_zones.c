#include "worker/executor/used_zones.h"

static tc_status add(tc_used_zones *used, const tc_zone *zone, tc_error *err)
{
    for (size_t i = 0; i < used->count; i++)
        if (used->zones[i] == zone)
            return TC_OK;
    TC_TRY(tc_grow(used->memory, &used->zones, &used->capacity, used->count + 1,
                   sizeof *used->zones, err));
    used->zones[used->count++] = zone;
    return TC_OK;
}

tc_status tc_used_zones_note(void *used, const tc_zone *zone, tc_error *err)
{
    tc_used_zones *self = used;
    if (tc_zone_digest(zone) == 0)
        return TC_OK;
    pthread_mutex_lock(&self->lock);
    const tc_status status = add(self, zone, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

tc_status tc_used_zones_report(const tc_used_zones *used, tc_arena *arena, Tercet__Outcome *outcome,
                               tc_error *err)
{
    if (used->count == 0)
        return TC_OK;
    Tercet__UsedZone *zones = tc_arena_alloc(arena, used->count, sizeof *zones, err);
    if (!zones ||
        !(outcome->zones = tc_arena_alloc(arena, used->count, sizeof *outcome->zones, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < used->count; i++) {
        tercet__used_zone__init(&zones[i]);
        zones[i].name = (char *)tc_zone_name(used->zones[i]);
        zones[i].digest = tc_zone_digest(used->zones[i]);
        outcome->zones[i] = &zones[i];
    }
    outcome->n_zones = used->count;
    return TC_OK;
}

void tc_used_zones_release(tc_used_zones *used)
{
    tc_free(used->zones);
    pthread_mutex_destroy(&used->lock);
}
