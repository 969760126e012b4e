#include "functions/spatial/geos.h"

#include <stdio.h>
#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

/* About what GEOS needs for a geometry, its indexes and its graph, for each byte of WKB. */
#define EXPANSION 12
#define GEOS_FAILED 2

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
        GEOSPreparedGeom_destroy_r(self->handle, operand->prepared);
    if (operand->geometry)
        GEOSGeom_destroy_r(self->handle, operand->geometry);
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
        self->handle = GEOS_init_r();
        GEOSContext_setErrorMessageHandler_r(self->handle, note_complaint, self);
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
        GEOSGeomFromWKB_buf_r(self->handle, (const unsigned char *)tc_string_bytes(value), length);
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
    if (!own->prepared && !(own->prepared = GEOSPrepare_r(geos->handle, own->geometry)))
        return refuse(geos->complaint, err);
    const char answer = (relation == TC_INTERSECTS ? GEOSPreparedIntersects_r
                         : relation == TC_CONTAINS ? GEOSPreparedContains_r
                                                   : GEOSPreparedCovers_r)(
        geos->handle, own->prepared, geos->operands[!first].geometry);
    *out = answer == 1;
    return answer == GEOS_FAILED ? refuse(geos->complaint, err) : TC_OK;
}

tc_status tc_geos_distance(tc_geos *geos, const tc_string *a, const tc_string *b, double *out,
                           tc_error *err)
{
    TC_TRY(load(geos, 0, a, err));
    TC_TRY(load(geos, 1, b, err));
    return GEOSDistance_r(geos->handle, geos->operands[0].geometry, geos->operands[1].geometry, out)
               ? TC_OK
               : refuse(geos->complaint, err);
}

tc_status tc_geos_is_valid(tc_geos *geos, const tc_string *value, bool *out, tc_error *err)
{
    TC_TRY(load(geos, 0, value, err));
    *out = GEOSisValid_r(geos->handle, geos->operands[0].geometry) == 1;
    return TC_OK;
}

void tc_geos_release(tc_geos *geos)
{
    if (!geos->handle)
        return;
    for (size_t i = 0; i < TC_COUNT(geos->operands); i++)
        forget(geos, &geos->operands[i]);
    GEOS_finish_r(geos->handle);
    geos->handle = NULL;
}
