/* Reads a geometry object of GeoJSON (RFC 7946). A position's elevation is left out. */
#include <strings.h>

#include "data/geometry/wkb.h"
#include "data/numeric/number.h"
#include "data/types/jsonb.h"

static bool find(const tc_string *object, const char *key, tc_json_kind kind, tc_string *out)
{
    return tc_jsonb_member(object, key, strlen(key), out) && tc_jsonb_kind(out) == kind;
}

static const char *read_position(const tc_string *array, bool may_be_empty, tc_buffer *out)
{
    double numbers[2] = {NAN, NAN};
    size_t count = 0;
    tc_string key, item;
    for (tc_jsonb_walk walk = tc_jsonb_open(array); tc_jsonb_next(&walk, &key, &item); count++) {
        double number;
        if (!tc_parse_double(tc_string_bytes(&item), tc_string_length(&item), &number))
            return "a position must be an array of numbers";
        if (count < TC_COUNT(numbers))
            numbers[count] = number;
    }
    tc_wkb_add_point(out, (tc_position){numbers[0], numbers[1]});
    return count >= 2 || (count == 0 && may_be_empty) ? NULL : "a position needs two numbers";
}

static const char *read_geometry(const tc_string *object, unsigned depth, tc_buffer *out);

static const char *read_body(const tc_string *array, tc_shape shape, unsigned depth, tc_buffer *out)
{
    if (shape == TC_SHAPE_POINT)
        return read_position(array, true, out);
    const size_t count = tc_wkb_add_count(out);
    const char *why = NULL;
    tc_string key, item;
    for (tc_jsonb_walk walk = tc_jsonb_open(array); !why && tc_jsonb_next(&walk, &key, &item);) {
        tc_wkb_raise_count(out, count);
        if (shape == TC_SHAPE_COLLECTION) {
            why = read_geometry(&item, depth + 1, out);
        } else if (tc_jsonb_kind(&item) != TC_JSON_ARRAY) {
            why = "its coordinates are not nested as its type needs";
        } else if (shape == TC_SHAPE_LINE) {
            why = read_position(&item, false, out);
        } else if (shape == TC_SHAPE_POLYGON) {
            why = read_body(&item, TC_SHAPE_LINE, depth, out);
        } else {
            tc_wkb_add_shape(out, tc_shape_member(shape));
            why = read_body(&item, tc_shape_member(shape), depth, out);
        }
    }
    return why;
}

static tc_shape find_shape(const tc_string *object)
{
    tc_string quoted;
    if (!find(object, "type", TC_JSON_STRING, &quoted))
        return TC_SHAPE_ANY;
    for (tc_shape shape = TC_SHAPE_POINT; shape < TC_SHAPE_COUNT; shape++) {
        const size_t length = strlen(tc_shape_names[shape]);
        if (tc_string_length(&quoted) == length + 2 &&
            strncasecmp(tc_string_bytes(&quoted) + 1, tc_shape_names[shape], length) == 0)
            return shape;
    }
    return TC_SHAPE_ANY;
}

static const char *read_geometry(const tc_string *object, unsigned depth, tc_buffer *out)
{
    const tc_shape shape = find_shape(object);
    const bool is_collection = shape == TC_SHAPE_COLLECTION;
    tc_string body;
    if (shape == TC_SHAPE_ANY)
        return TC_UNKNOWN_SHAPE;
    if (!find(object, is_collection ? "geometries" : "coordinates", TC_JSON_ARRAY, &body))
        return is_collection ? "it has no array \"geometries\"" : "it has no array \"coordinates\"";
    tc_wkb_add_shape(out, shape);
    return depth > TC_MAX_SHAPE_DEPTH ? TC_TOO_DEEP : read_body(&body, shape, depth, out);
}

const char *tc_wkb_from_geojson(const tc_string *jsonb, tc_buffer *out)
{
    return read_geometry(jsonb, 0, out);
}
