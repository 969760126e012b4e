/* The predicates, and the functions that may need GEOS. */
#include "functions/spatial/relation.h"

tc_status tc_figures_relate(tc_spatial_relation relation, tc_figure *a, tc_figure *b, tc_geos *geos,
                            bool *out, tc_error *err)
{
    *out = relation == TC_BOXES_MEET || (a->is_point && b->is_point);
    if (*out)
        return TC_OK;
    if (relation >= TC_WITHIN)
        return tc_figures_relate(relation == TC_WITHIN ? TC_CONTAINS : TC_COVERS, b, a, geos, out,
                                 err);
    if (relation == TC_INTERSECTS && a->is_point)
        return tc_figures_relate(relation, b, a, geos, out, err);
    if (b->is_point && !a->area && a->arena)
        TC_TRY(tc_area_prepare(a->value, a->arena, &a->area, err));
    if (b->is_point && a->area) {
        *out = tc_area_locate(a->area, b->box.low) >=
               (relation == TC_CONTAINS ? TC_INSIDE : TC_ON_BORDER);
        return TC_OK;
    }
    if (relation != TC_INTERSECTS && !tc_box_holds(a->box, b->box))
        return TC_OK;
    return tc_geos_relate(geos, relation, a->value, b->value, out, err);
}

static tc_status relate(const tc_call *call, tc_error *err)
{
    const tc_spatial_relation relation = (tc_spatial_relation)call->variant;
    tc_arena arenas[2] = {{.memory = call->strings->memory}, {.memory = call->strings->memory}};
    tc_geos geos = {.context = call->context};
    tc_figure figures[2] = {0};
    tc_status status = TC_OK;
    for (size_t row = 0; row < call->rows && status == TC_OK; row++) {
        if (call->skip[row])
            continue;
        for (size_t i = 0; i < TC_COUNT(figures); i++) {
            const tc_string *value = tc_geometry_argument(call, i, row);
            if (figures[i].value && !figures[i].is_point &&
                tc_string_equal(figures[i].value, value))
                continue;
            if (figures[i].area)
                tc_arena_clear(&arenas[i]);
            figures[i] = tc_figure_of(value, relation, &arenas[i]);
        }
        bool holds = tc_boxes_meet(figures[0].box, figures[1].box);
        if (holds)
            status = tc_figures_relate(relation, &figures[0], &figures[1], &geos, &holds, err);
        TC_RESULT(call, uint8_t, row) = holds;
    }
    tc_geos_release(&geos);
    tc_arena_release(&arenas[0]);
    tc_arena_release(&arenas[1]);
    return status;
}

enum {
    DISTANCE,
    IS_NEAR,
    IS_VALID
};

static tc_status measure_row(const tc_call *call, size_t row, tc_geos *geos, tc_error *err)
{
    const tc_string *a = tc_geometry_argument(call, 0, row);
    if (call->variant == IS_VALID)
        return tc_geos_is_valid(geos, a, tc_cell_result(call, row), err);
    const tc_string *b = tc_geometry_argument(call, 1, row);
    tc_position from, to;
    double distance = NAN;
    if (tc_geometry_point(a, &from) && tc_geometry_point(b, &to))
        distance = tc_plane_distance(from, to);
    else if (!tc_box_is_empty(tc_geometry_box(a)) && !tc_box_is_empty(tc_geometry_box(b)))
        TC_TRY(tc_geos_distance(geos, a, b, &distance, err));
    if (call->variant == IS_NEAR) {
        TC_RESULT(call, uint8_t, row) = distance <= TC_ARGUMENT(call, 2, double, row);
    } else {
        call->skip[row] = !(distance >= 0);
        TC_RESULT(call, double, row) = distance;
    }
    return TC_OK;
}

static tc_status measure(const tc_call *call, tc_error *err)
{
    tc_geos geos = {.context = call->context};
    tc_status status = TC_OK;
    for (size_t row = 0; row < call->rows && status == TC_OK; row++)
        status = call->skip[row] ? TC_OK : measure_row(call, row, &geos, err);
    tc_geos_release(&geos);
    return status;
}

#define GEOMETRY TC_TYPE_GEOMETRY
#define PREDICATE(name, relation, flags)                                                   \
    {                                                                                      \
        name, TC_TYPE_BOOLEAN, {GEOMETRY, GEOMETRY}, flags,                                \
            .kernel = relate, .variant = (relation), .build_index = tc_spatial_index_build \
    }
#define MEASURE(name, what, result, ...)                                               \
    {                                                                                  \
        name, result, {__VA_ARGS__}, TC_CAN_FAIL, .kernel = measure, .variant = (what) \
    }

const tc_function tc_spatial_relation_functions[] = {
    PREDICATE("&&", TC_BOXES_MEET, 0),
    PREDICATE("st_intersects", TC_INTERSECTS, TC_CAN_FAIL),
    PREDICATE("st_contains", TC_CONTAINS, TC_CAN_FAIL),
    PREDICATE("st_covers", TC_COVERS, TC_CAN_FAIL),
    PREDICATE("st_within", TC_WITHIN, TC_CAN_FAIL),
    PREDICATE("st_coveredby", TC_COVERED_BY, TC_CAN_FAIL),
    MEASURE("<->", DISTANCE, TC_TYPE_DOUBLE, GEOMETRY, GEOMETRY),
    MEASURE("st_distance", DISTANCE, TC_TYPE_DOUBLE, GEOMETRY, GEOMETRY),
    MEASURE("st_dwithin", IS_NEAR, TC_TYPE_BOOLEAN, GEOMETRY, GEOMETRY, TC_TYPE_DOUBLE),
    MEASURE("st_isvalid", IS_VALID, TC_TYPE_BOOLEAN, GEOMETRY),
    {0},
};
