#include "data/geometry/crs.h"

#include <strings.h>

#include "base/text/utf8.h"
#include "data/types/jsonb.h"

#define SHOWN_BYTES 120

/* WGS 84, and the usual systems of the Americas, Europe, Oceania and East Asia. */
static const char *const geographic[] = {"CRS84", "CRS84h", "CRS83", "CRS27", "4326", "4979",
                                         "4269",  "4267",   "4617",  "4674",  "4258", "4171",
                                         "4283",  "7844",   "4167",  "4490",  "4612", "6668"};

/* By the code at its end, as in "EPSG:4326" and "urn:ogc:def:crs:OGC:1.3:CRS84". */
static bool is_geographic(const char *name, size_t length)
{
    size_t start = length;
    while (start > 0 && !strchr(":/#", name[start - 1]))
        start--;
    for (size_t i = 0; i < TC_COUNT(geographic); i++)
        if (strlen(geographic[i]) == length - start &&
            !strncasecmp(name + start, geographic[i], length - start))
            return true;
    return false;
}

static tc_string find_name(const tc_string *crs)
{
    static const char *const keys[] = {"name", "code", "href"};
    tc_string properties, name;
    if (tc_jsonb_member(crs, "properties", strlen("properties"), &properties))
        for (size_t i = 0; i < TC_COUNT(keys); i++)
            if (tc_jsonb_member(&properties, keys[i], strlen(keys[i]), &name))
                return name;
    return *crs;
}

tc_status tc_crs_check(const tc_string *crs, tc_error *err)
{
    const tc_string name = find_name(crs);
    const size_t quote = tc_jsonb_kind(&name) == TC_JSON_STRING;
    const char *text = tc_string_bytes(&name) + quote;
    const size_t length = tc_string_length(&name) - 2 * quote;
    if (tc_jsonb_kind(crs) == TC_JSON_NULL || is_geographic(text, length))
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA,
                 "the GeoJSON's crs is %.*s, which is not known as longitude and latitude",
                 (int)tc_utf8_prefix(text, length, SHOWN_BYTES), text);
    tc_error_hint(err, "convert it, as with ogr2ogr -t_srs EPSG:4326; or remove \"crs\" to take "
                       "the coordinates as they are");
    return TC_ERR_DATA;
}
