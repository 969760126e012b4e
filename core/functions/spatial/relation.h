/* Whether two geometries are related, for the predicates and for their index. */
#pragma once
#include "functions/candidates.h"
#include "functions/spatial/area.h"
#include "functions/spatial/geos.h"

/* A value with what has been worked out about it. */
typedef struct {
    const tc_string *value;
    tc_box box; /* coarse, for TC_BOXES_MEET */
    bool is_point;
    tc_area *area;   /* NULL until a point falls into the box of polygons */
    tc_arena *arena; /* for that; NULL if `area` is final */
} tc_figure;

static inline tc_figure tc_figure_of(const tc_string *value, tc_spatial_relation relation,
                                     tc_arena *arena)
{
    tc_position point;
    const bool is_point = tc_geometry_point(value, &point);
    const tc_box box = is_point ? (tc_box){point, point} : tc_geometry_box(value);
    return (tc_figure){value, relation == TC_BOXES_MEET ? tc_box_coarse(box) : box, is_point, NULL,
                       arena};
}

/* For figures whose boxes meet. */
TC_MUST_CHECK tc_status tc_figures_relate(tc_spatial_relation relation, tc_figure *a, tc_figure *b,
                                          tc_geos *geos, bool *out, tc_error *err);

tc_status tc_spatial_index_build(const tc_candidate_request *request, tc_candidate_index **out,
                                 tc_error *err);
