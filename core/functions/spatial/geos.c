#include "functions/spatial/geos.h"

#include <stdio.h>
#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

#include "base/os/library.h"

/* About what GEOS needs for a geometry, its indexes and its graph, for each byte of WKB. */
#define EXPANSION 12
#define GEOS_FAILED 2

static struct {
    __typeof__(GEOS_init_r) *init;
    __typeof__(GEOS_finish_r) *finish;
    __typeof__(GEOSContext_setErrorMessageHandler_r) *set_error_handler;
    __typeof__(GEOSGeomFromWKB_buf_r) *from_wkb;
    __typeof__(GEOSGeom_destroy_r) *destroy;
    __typeof__(GEOSPrepare_r) *prepare;
    __typeof__(GEOSPreparedGeom_destroy_r) *destroy_prepared;
    __typeof__(GEOSPreparedIntersects_r) *intersects;
    __typeof__(GEOSPreparedContains_r) *contains;
    __typeof__(GEOSPreparedCovers_r) *covers;
    __typeof__(GEOSDistance_r) *distance;
    __typeof__(GEOSisValid_r) *is_valid;
} api;

static const tc_library_function functions[] = {
    {"GEOS_init_r", &api.init},
    {"GEOS_finish_r", &api.finish},
    {"GEOSContext_setErrorMessageHandler_r", &api.set_error_handler},
    {"GEOSGeomFromWKB_buf_r", &api.from_wkb},
    {"GEOSGeom_destroy_r", &api.destroy},
    {"GEOSPrepare_r", &api.prepare},
    {"GEOSPreparedGeom_destroy_r", &api.destroy_prepared},
    {"GEOSPreparedIntersects_r", &api.intersects},
    {"GEOSPreparedContains_r", &api.contains},
    {"GEOSPreparedCovers_r", &api.covers},
    {"GEOSDistance_r", &api.distance},
    {"GEOSisValid_r", &api.is_valid},
};
static tc_library libgeos = {"libgeos_c.so.1", "this spatial function", "the package libgeos-c1v5",
                             functions, .function_count = TC_COUNT(functions)};

static void note_complaint(const char *message, void *geos)
{
    tc_geos *self = geos;
    snprintf(self->complaint, sizeof self->complaint, "%s", message);
}

static tc_status refuse(const char *why, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA, "a geometry is broken: %s", why);
    tc_error_hint(err, "ST_IsValid tells which ones are");
    return TC_ERR_DATA;
}

static void forget(tc_geos *self, tc_geos_operand *operand)
{
    if (operand->prepared)
        api.destroy_prepared(self->handle, operand->prepared);
    if (operand->geometry)
        api.destroy(self->handle, operand->geometry);
    tc_memory_refund(self->context->memory, operand->charge);
    *operand = (tc_geos_operand){0};
}

static bool holds(const tc_geos_operand *operand, const tc_string *value)
{
    return operand->geometry && tc_string_equal(&operand->value, value);
}

static tc_status load(tc_geos *self, size_t index, const tc_string *value, tc_error *err)
{
    tc_geos_operand *operand = &self->operands[index];
    TC_TRY(tc_context_check(self->context, err));
    if (holds(operand, value))
        return TC_OK;
    if (!self->handle) {
        TC_TRY(tc_library_load(&libgeos, err));
        self->handle = api.init();
        api.set_error_handler(self->handle, note_complaint, self);
    }
    forget(self, operand);
    const char *flaw = tc_geometry_flaw(value);
    if (flaw)
        return refuse(flaw, err);
    const size_t length = tc_string_length(value);
    TC_TRY(tc_memory_charge(self->context->memory, length * EXPANSION, err));
    operand->charge = length * EXPANSION;
    operand->value = *value;
    operand->geometry =
        api.from_wkb(self->handle, (const unsigned char *)tc_string_bytes(value), length);
    return operand->geometry ? TC_OK : refuse(self->complaint, err);
}

tc_status tc_geos_relate(tc_geos *geos, tc_spatial_relation relation, const tc_string *a,
                         const tc_string *b, bool *out, tc_error *err)
{
    TC_TRY(load(geos, 0, a, err));
    TC_TRY(load(geos, 1, b, err));
    /* For a broken polygon a prepared form may answer differently from a plain one, so which side
     * is prepared depends on nothing but the values. */
    const size_t first = relation == TC_INTERSECTS && tc_string_length(b) > tc_string_length(a);
    tc_geos_operand *own = &geos->operands[first];
    if (!own->prepared && !(own->prepared = api.prepare(geos->handle, own->geometry)))
        return refuse(geos->complaint, err);
    const char answer = (relation == TC_INTERSECTS ? api.intersects
                         : relation == TC_CONTAINS ? api.contains
                                                   : api.covers)(geos->handle, own->prepared,
                                                                 geos->operands[!first].geometry);
    *out = answer == 1;
    return answer == GEOS_FAILED ? refuse(geos->complaint, err) : TC_OK;
}

tc_status tc_geos_distance(tc_geos *geos, const tc_string *a, const tc_string *b, double *out,
                           tc_error *err)
{
    TC_TRY(load(geos, 0, a, err));
    TC_TRY(load(geos, 1, b, err));
    return api.distance(geos->handle, geos->operands[0].geometry, geos->operands[1].geometry, out)
               ? TC_OK
               : refuse(geos->complaint, err);
}

tc_status tc_geos_is_valid(tc_geos *geos, const tc_string *value, bool *out, tc_error *err)
{
    TC_TRY(load(geos, 0, value, err));
    *out = api.is_valid(geos->handle, geos->operands[0].geometry) == 1;
    return TC_OK;
}

void tc_geos_release(tc_geos *geos)
{
    if (!geos->handle)
        return;
    for (size_t i = 0; i < TC_COUNT(geos->operands); i++)
        forget(geos, &geos->operands[i]);
    api.finish(geos->handle);
    geos->handle = NULL;
}
