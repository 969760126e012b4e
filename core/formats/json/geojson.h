/* GeoJSON's features as flat JSON objects. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

#define TC_GEOMETRY_COLUMN "geometry"

bool tc_json_is_feature(const json_t *object);
/* The id, the properties and the geometry, side by side. Caller owns it; NULL without memory. */
json_t *tc_feature_flatten(json_t *feature);

/* If the text begins a FeatureCollection, the offset of the [ of its features; else 0. */
size_t tc_features_offset(const char *text, size_t length);
/* Whether the text is what may follow their ]: further members, and the closing brace. */
bool tc_features_may_end_with(const char *text, size_t length);
