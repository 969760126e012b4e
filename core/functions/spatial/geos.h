/* One thread's use of GEOS, for all that involves more than points. It starts at the first call,
 * and remembers the latest value of each argument. Start with {.context = context}. */
#pragma once
#include "functions/spatial/spatial.h"

typedef struct {
    tc_string value;
    struct GEOSGeom_t *geometry;
    const struct GEOSPrepGeom_t *prepared;
    size_t charge;
} tc_geos_operand;

typedef struct {
    const tc_context *context;
    struct GEOSContextHandle_HS *handle;
    tc_geos_operand operands[2];
    char complaint[256];
} tc_geos;

/* What the values borrow must outlive the tc_geos. `relation` is from TC_INTERSECTS to TC_COVERS.
 */
TC_MUST_CHECK tc_status tc_geos_relate(tc_geos *geos, tc_spatial_relation relation,
                                       const tc_string *a, const tc_string *b, bool *out,
                                       tc_error *err);
/* Neither is empty. */
TC_MUST_CHECK tc_status tc_geos_distance(tc_geos *geos, const tc_string *a, const tc_string *b,
                                         double *out, tc_error *err);
TC_MUST_CHECK tc_status tc_geos_is_valid(tc_geos *geos, const tc_string *value, bool *out,
                                         tc_error *err);
void tc_geos_release(tc_geos *geos);
