/* GeoJSON's features as flat rows, and the FeatureCollection around them. */
#pragma once
#include "data/json/grammar.h"

#define TC_GEOMETRY_COLUMN "geometry"

/* The members of an object that matter if it is a feature. One that is absent has the key 0. */
typedef struct {
    tc_json_member id, properties, geometry, crs;
} tc_feature;

bool tc_feature_find(const tc_json_tokens *tokens, const tc_json_member *members, size_t count,
                     tc_feature *out);

/* Lists the id, the properties and the geometry side by side, and returns how many they are. `out`
 * has room for `most` properties and two more. Those beyond are counted only. */
size_t tc_feature_flatten(const tc_json_tokens *tokens, const tc_feature *feature,
                          tc_json_member *out, size_t most);
/* The column of one of those, if it is not called as its key is; else NULL. */
const char *tc_feature_rename(const tc_json_tokens *tokens, const tc_feature *feature,
                              uint32_t key);

/* Fails unless a member "crs" means longitude and latitude. */
TC_MUST_CHECK tc_status tc_feature_check_crs(const tc_json_tokens *tokens, tc_json_member crs,
                                             tc_error *err);

/* If the text, which may be cut off anywhere, begins a FeatureCollection, *offset is that of the [
 * of its features; else 0. */
TC_MUST_CHECK tc_status tc_features_find_start(tc_memory *memory, const char *text, size_t length,
                                               size_t *offset, tc_error *err);
/* Checks all that follows their ]: further members, and the closing brace. */
TC_MUST_CHECK tc_status tc_features_check_end(tc_json_walk *walk, tc_error *err);
