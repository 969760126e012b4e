#include "formats/json/geojson.h"

#include <string.h>
#include <strings.h>

#include "formats/csv/syntax.h"

static bool is_text(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

bool tc_json_is_feature(const json_t *object)
{
    return is_text(json_object_get(object, "type"), "Feature") &&
           json_object_get(object, "geometry");
}

json_t *tc_feature_flatten(json_t *feature)
{
    json_t *row = json_object(), *id = json_object_get(feature, "id");
    json_t *properties = json_object_get(feature, "properties"), *value;
    const char *key;
    const json_t *other_id = json_object_get(properties, "id");
    bool failed =
        id && !json_equal(id, other_id) && json_object_set(row, other_id ? "feature.id" : "id", id);
    json_object_foreach(properties, key, value)
    {
        const bool clashes = strcasecmp(key, TC_GEOMETRY_COLUMN) == 0;
        failed |= json_object_set(row, clashes ? "properties.geometry" : key, value) != 0;
    }
    if (!failed && !json_object_set(row, TC_GEOMETRY_COLUMN, json_object_get(feature, "geometry")))
        return row;
    json_decref(row);
    return NULL;
}

typedef struct {
    const char *at, *end;
} cursor;

static bool take_sign(cursor *text, char sign)
{
    while (text->at < text->end && tc_csv_is_blank(*text->at))
        text->at++;
    const bool is_there = text->at < text->end && *text->at == sign;
    text->at += is_there;
    return is_there;
}

/* Moves past a value, if there is one, and tells whether it is the string `wanted`. */
static bool take_value(cursor *text, const char *wanted, bool *is_wanted)
{
    json_error_t problem;
    json_t *value = json_loadb(text->at, (size_t)(text->end - text->at),
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &problem);
    const bool is_there = value != NULL;
    text->at += is_there ? problem.position : 0;
    *is_wanted = is_text(value, wanted);
    json_decref(value);
    return is_there;
}

/* The members may come in any order, so the features' own look has to do where the type is last. */
static bool starts_features(cursor text, bool has_type)
{
    return take_sign(&text, '[') &&
           (has_type || (take_sign(&text, '{') &&
                         memmem(text.at, (size_t)(text.end - text.at), "\"coordinates\"", 13)));
}

size_t tc_features_offset(const char *text, size_t length)
{
    cursor rest = {text, text + length};
    bool has_type = false, is_features, is_type;
    for (char sign = '{'; take_sign(&rest, sign); sign = ',') {
        if (!take_value(&rest, "features", &is_features) || !take_sign(&rest, ':'))
            return 0;
        if (is_features)
            return starts_features(rest, has_type) && take_sign(&rest, '[')
                       ? (size_t)(rest.at - 1 - text)
                       : 0;
        if (!take_value(&rest, "FeatureCollection", &is_type))
            return 0;
        has_type |= is_type;
    }
    return 0;
}

bool tc_features_may_end_with(const char *text, size_t length)
{
    cursor rest = {text, text + length};
    bool ignored;
    while (take_sign(&rest, ','))
        if (!take_value(&rest, "", &ignored) || !take_sign(&rest, ':') ||
            !take_value(&rest, "", &ignored))
            return false;
    return take_sign(&rest, '}') && !take_sign(&rest, '}') && rest.at == rest.end;
}
