#include "functions/spatial/measure.h"

#include "data/geometry/distance.h"

static bool is_value(const tc_expr *expr)
{
    return expr->kind == TC_EXPR_CONSTANT && !expr->constant->is_null;
}

static bool is_named(const tc_expr *call, const char *name)
{
    return strcmp(call->function->name, name) == 0;
}

/* ST_DWithin touches the other geometry's box once that is grown by the distance. */
static bool grow(tc_box *box, const tc_expr *distance)
{
    if (!is_value(distance) || !(distance->constant->as.float64 >= 0))
        return false;
    const double reach = distance->constant->as.float64 * (1 + 1e-9);
    *box = (tc_box){{box->low.x - reach, box->low.y - reach},
                    {box->high.x + reach, box->high.y + reach}};
    return true;
}

static bool measure_against(const tc_expr *call, const tc_string *other, tc_measure *out)
{
    tc_position centre;
    *out = (tc_measure){TC_MEASURE_CONTACT, .other = tc_geometry_box(other)};
    if (tc_box_is_empty(out->other))
        return false;
    if (is_named(call, "st_distancesphere")) {
        out->kind = TC_MEASURE_SPHERE_DISTANCE;
        return tc_geometry_point(other, &centre) && tc_point_is_on_earth(centre);
    }
    if (is_named(call, "st_distance") || is_named(call, "<->")) {
        out->kind = TC_MEASURE_PLANE_DISTANCE;
        return true;
    }
    return is_named(call, "st_dwithin") ? grow(&out->other, call->arguments[2])
                                        : call->function->build_index != NULL;
}

const tc_expr *tc_expr_measure(const tc_expr *expr, tc_measure *out)
{
    if (expr->kind != TC_EXPR_CALL || expr->argument_count == 0)
        return NULL;
    const bool is_second = expr->argument_count > 1 && is_value(expr->arguments[0]);
    const tc_expr *column = expr->arguments[is_second];
    if (column->kind != TC_EXPR_COLUMN || column->type.id != TC_TYPE_GEOMETRY)
        return NULL;
    *out = (tc_measure){.kind = is_named(expr, "st_x") ? TC_MEASURE_X : TC_MEASURE_Y};
    if (is_named(expr, "st_x") || is_named(expr, "st_y"))
        return column;
    if (expr->argument_count == 1 || !is_value(expr->arguments[!is_second]))
        return NULL;
    const tc_value *other = expr->arguments[!is_second]->constant;
    if (is_named(expr, "st_geohash")) {
        *out = (tc_measure){TC_MEASURE_GEOHASH, .geohash_length = (size_t)other->as.int64};
        return other->as.int64 >= 1 && other->as.int64 <= TC_STRING_INLINE ? column : NULL;
    }
    return other->type.id == TC_TYPE_GEOMETRY && measure_against(expr, &other->as.string, out)
               ? column
               : NULL;
}
