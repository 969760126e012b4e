/* Making geometries, and taking them apart. */
#include "base/text/ascii.h"
#include "functions/spatial/spatial.h"

#define WKT_DECIMALS 15
#define GEOJSON_DECIMALS 9

static inline tc_status check_finite(tc_position point, tc_error *err)
{
    return isfinite(point.x) && isfinite(point.y) ? TC_OK
                                                  : tc_fail_point(point, "are not finite", err);
}

tc_status tc_point_argument(const tc_call *call, size_t index, size_t row, tc_position *out,
                            bool *is_empty, tc_error *err)
{
    const tc_string *value = tc_geometry_argument(call, index, row);
    if (tc_geometry_point(value, out))
        return TC_OK;
    *out = (tc_position){0, 0};
    *is_empty = true;
    if (tc_box_is_empty(tc_geometry_box(value)))
        return TC_OK;
    return tc_fail(err, TC_ERR_DATA, "%s takes a point, not a %s", call->expr->function->name,
                   tc_shape_names[tc_geometry_shape(value)]);
}

/* An SRID may follow the first `count` arguments. */
static tc_status check_srid(const tc_call *call, size_t count, size_t row, tc_error *err)
{
    return call->expr->argument_count > count
               ? tc_geometry_check_srid(TC_ARGUMENT(call, count, int64_t, row), err)
               : TC_OK;
}

static inline tc_position coordinates(const tc_call *call, size_t first, size_t row)
{
    return (tc_position){TC_ARGUMENT(call, first, double, row),
                         TC_ARGUMENT(call, first + 1, double, row)};
}

static tc_status make_point(const tc_call *call, tc_error *err)
{
    char *room = tc_arena_take(call->strings, call->rows * TC_POINT_BYTES, 1, err);
    if (!room)
        return TC_ERR_MEMORY;
    tc_operand operands[] = {call->operands[0], call->operands[1]};
    const tc_call own = {.operands = operands, .rows = call->rows, .out = call->out};
    bool is_plain = call->expr->argument_count == 2;
    for (size_t row = 0; row < own.rows; row++) {
        const tc_position point = coordinates(&own, 0, row);
        TC_RESULT(&own, tc_string, row) = tc_geometry_of_point(point, room + row * TC_POINT_BYTES);
        is_plain &= fabs(point.x) + fabs(point.y) < INFINITY;
    }
    for (size_t row = 0; !is_plain && row < own.rows; row++) {
        if (call->skip[row])
            continue;
        TC_TRY(check_finite(coordinates(call, 0, row), err));
        TC_TRY(check_srid(call, 2, row, err));
    }
    return TC_OK;
}

TC_ROWWISE(make_envelope)
{
    const tc_box box = {coordinates(call, 0, row), coordinates(call, 2, row)};
    TC_TRY(check_finite(box.low, err));
    TC_TRY(check_finite(box.high, err));
    TC_TRY(check_srid(call, 4, row, err));
    return tc_geometry_of_box(box, call->strings, tc_cell_result(call, row), err);
}

TC_ROWWISE(set_srid)
{
    TC_RESULT(call, tc_string, row) = *tc_geometry_argument(call, 0, row);
    return check_srid(call, 1, row, err);
}

TC_ROWWISE(from_text)
{
    const tc_string_view text = tc_text_argument(call, 0, row);
    TC_TRY(check_srid(call, 1, row, err));
    return tc_type_parse(TC_TYPE(GEOMETRY), text.bytes, text.length, NULL, call->strings,
                         tc_cell_result(call, row), err);
}

enum {
    AS_WKT,
    AS_GEOJSON,
    AS_WKB,
    AS_TYPE
};

TC_ROWWISE(to_text)
{
    const tc_string *value = tc_geometry_argument(call, 0, row);
    int32_t decimals = call->variant == AS_WKT ? WKT_DECIMALS : GEOJSON_DECIMALS;
    if (call->expr->argument_count > 1)
        decimals = (int32_t)TC_MIN(TC_MAX(TC_ARGUMENT(call, 1, int64_t, row), 0), INT32_MAX);
    tc_buffer text = {.memory = call->strings->memory};
    if (call->variant == AS_WKT)
        tc_geometry_write_wkt(value, (unsigned)decimals, &text);
    else if (call->variant == AS_GEOJSON)
        tc_geometry_write_geojson(value, (unsigned)decimals, &text);
    else if (call->variant == AS_WKB)
        tc_hex_append(tc_string_bytes(value), tc_string_length(value), &text);
    else
        tc_buffer_printf(&text, "ST_%s", tc_shape_names[tc_geometry_shape(value)]);
    const tc_status status =
        tc_type_keep(TC_TYPE(STRING), &text, call->strings, tc_cell_result(call, row), err);
    tc_buffer_release(&text);
    return status;
}

enum {
    X,
    Y,
    X_MAX,
    Y_MAX
};

TC_ROWWISE(coordinate)
{
    tc_position point;
    bool is_empty = false;
    if (!tc_geometry_point(tc_geometry_argument(call, 0, row), &point))
        TC_TRY(tc_point_argument(call, 0, row, &point, &is_empty, err));
    call->skip[row] = is_empty;
    TC_RESULT(call, double, row) = call->variant == X ? point.x : point.y;
    return TC_OK;
}

TC_ROWWISE(bound)
{
    const tc_box box = tc_geometry_box(tc_geometry_argument(call, 0, row));
    const double bounds[] = {box.low.x, box.low.y, box.high.x, box.high.y};
    call->skip[row] = tc_box_is_empty(box);
    TC_RESULT(call, double, row) = bounds[call->variant];
    return TC_OK;
}

TC_ROWWISE(sphere_distance)
{
    tc_position points[2];
    bool is_empty = false;
    for (size_t i = 0; i < TC_COUNT(points); i++) {
        TC_TRY(tc_point_argument(call, i, row, &points[i], &is_empty, err));
        TC_TRY(tc_check_on_earth(points[i], err));
    }
    call->skip[row] = is_empty;
    TC_RESULT(call, double, row) = tc_sphere_distance(points[0], points[1]);
    return TC_OK;
}

#define GEOMETRY TC_TYPE_GEOMETRY
#define DOUBLE TC_TYPE_DOUBLE
#define BIGINT TC_TYPE_INT64
#define TEXT TC_TYPE_STRING
#define MAKER(name, function, ...)                                       \
    {                                                                    \
        name, GEOMETRY, {__VA_ARGS__}, TC_CAN_FAIL, .kernel = (function) \
    }
#define WRITER(name, form, ...)                                                      \
    {                                                                                \
        name, TEXT, {__VA_ARGS__}, TC_CAN_FAIL, .kernel = to_text, .variant = (form) \
    }

const tc_function tc_geometry_functions[] = {
    MAKER("st_point", make_point, DOUBLE, DOUBLE),
    MAKER("st_point", make_point, DOUBLE, DOUBLE, BIGINT),
    MAKER("st_makepoint", make_point, DOUBLE, DOUBLE),
    MAKER("st_makeenvelope", make_envelope, DOUBLE, DOUBLE, DOUBLE, DOUBLE),
    MAKER("st_makeenvelope", make_envelope, DOUBLE, DOUBLE, DOUBLE, DOUBLE, BIGINT),
    MAKER("st_setsrid", set_srid, GEOMETRY, BIGINT),
    MAKER("st_geomfromtext", from_text, TEXT),
    MAKER("st_geomfromtext", from_text, TEXT, BIGINT),
    MAKER("st_geomfromwkb", from_text, TEXT),
    MAKER("st_geomfromwkb", from_text, TEXT, BIGINT),
    MAKER("st_geomfromgeojson", from_text, TC_ANY_AS_TEXT),
    WRITER("st_astext", AS_WKT, GEOMETRY),
    WRITER("st_astext", AS_WKT, GEOMETRY, BIGINT),
    WRITER("st_asgeojson", AS_GEOJSON, GEOMETRY),
    WRITER("st_asgeojson", AS_GEOJSON, GEOMETRY, BIGINT),
    WRITER("st_asbinary", AS_WKB, GEOMETRY),
    WRITER("st_geometrytype", AS_TYPE, GEOMETRY),
    {"st_x", DOUBLE, {GEOMETRY}, TC_CAN_FAIL, .kernel = coordinate, .variant = X},
    {"st_y", DOUBLE, {GEOMETRY}, TC_CAN_FAIL, .kernel = coordinate, .variant = Y},
    {"st_xmin", DOUBLE, {GEOMETRY}, .kernel = bound, .variant = X},
    {"st_ymin", DOUBLE, {GEOMETRY}, .kernel = bound, .variant = Y},
    {"st_xmax", DOUBLE, {GEOMETRY}, .kernel = bound, .variant = X_MAX},
    {"st_ymax", DOUBLE, {GEOMETRY}, .kernel = bound, .variant = Y_MAX},
    {"st_distancesphere", DOUBLE, {GEOMETRY, GEOMETRY}, TC_CAN_FAIL, .kernel = sphere_distance},
    {0},
};
