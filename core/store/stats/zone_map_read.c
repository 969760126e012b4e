/* Reads the wire format in place: protobuf-c would allocate three blocks for every page, and a
 * chart of a large table looks at hundreds of thousands. */
#include <inttypes.h>
#include <math.h>

#include "store/codec/bytes.h"
#include "store/stats/zone_map.h"

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5
};
enum {
    FIELD_MIN = 1,
    FIELD_MAX,
    FIELD_FIRST_FLAG,
    FIELD_HAS_NAN = 8,
    FIELD_ENCODING,
    FIELD_BOX
};

typedef struct {
    uint64_t number;
    uint64_t value;       /* or the length of `bytes` */
    const uint8_t *bytes; /* NULL for a varint */
} field;

typedef struct {
    field min, max, box;
    unsigned flags, stated; /* bit i is field FIELD_FIRST_FLAG + i */
    uint64_t encoding;
} message;

static inline field take_field(tc_bytes *in)
{
    const uint64_t tag = tc_bytes_varint(in);
    field found = {.number = tag >> 3};
    const uint64_t wire = tag & 7;
    if (wire == WIRE_VARINT || wire == WIRE_BYTES)
        found.value = tc_bytes_varint(in);
    else
        found.value = wire == WIRE_FIXED64 ? 8 : wire == WIRE_FIXED32 ? 4 : UINT64_MAX;
    if (wire != WIRE_VARINT)
        found.bytes = tc_bytes_take(in, found.value);
    return found;
}

static bool parse_message(tc_bytes in, message *out)
{
    *out = (message){.min.bytes = in.next, .max.bytes = in.next};
    while (in.next < in.end && !in.failed) {
        const field next = take_field(&in);
        if (next.number == FIELD_BOX)
            out->box = next;
        if (next.number > FIELD_ENCODING)
            continue;
        if (next.number == 0 || (next.number < FIELD_FIRST_FLAG) != (next.bytes != NULL))
            return false;
        if (next.number == FIELD_MIN) {
            out->min = next;
        } else if (next.number == FIELD_MAX) {
            out->max = next;
        } else if (next.number == FIELD_ENCODING) {
            out->encoding = next.value;
        } else {
            const unsigned bit = 1U << (next.number - FIELD_FIRST_FLAG);
            out->stated |= bit;
            out->flags = next.value ? out->flags | bit : out->flags & ~bit;
        }
    }
    return !in.failed;
}

static void set_float(tc_type type, double value, void *out)
{
    if (type.id == TC_TYPE_REAL)
        *(float *)out = (float)value;
    else
        *(double *)out = value;
}

static void restore_non_finite(tc_type type, unsigned flags, void *min, void *max)
{
    if (flags & TC_ZONE_HAS_NEGATIVE_INF)
        set_float(type, -(double)INFINITY, min);
    if (flags & (TC_ZONE_HAS_NAN | TC_ZONE_HAS_POSITIVE_INF))
        set_float(type, flags & TC_ZONE_HAS_NAN ? (double)NAN : (double)INFINITY, max);
}

/* A maximum of 0xFF bytes alone wrapped around when it was raised. */
static bool has_wrapped(field max)
{
    return max.value == TC_ZONE_STRING_BYTES && max.bytes[0] == 0 &&
           memcmp(max.bytes, max.bytes + 1, max.value - 1) == 0;
}

static bool parse_bounds(tc_type type, const message *map, void *min, void *max)
{
    const tc_type_info *info = tc_type_of(type);
    if (info->is_variable) {
        *(tc_string *)min = tc_string_borrow((const char *)map->min.bytes, map->min.value);
        *(tc_string *)max = tc_string_borrow((const char *)map->max.bytes, map->max.value);
        return type.id == TC_TYPE_STRING && !has_wrapped(map->max);
    }
    return info->parse(type, (const char *)map->min.bytes, map->min.value, NULL, min) &&
           info->parse(type, (const char *)map->max.bytes, map->max.value, NULL, max);
}

static tc_status check_encoding(tc_type type, const message *map, bool has_bounds, tc_error *err)
{
    const size_t width = has_bounds ? tc_type_of(type)->width : 0;
    if (map->encoding > TC_BOUNDS_BINARY)
        return tc_fail(err, TC_ERR_DATA, "a zone map has the unknown encoding %" PRIu64,
                       map->encoding);
    if (!tc_type_has_binary_bounds(type))
        return tc_fail(err, TC_ERR_DATA, "a zone map is binary, but %s has no binary bounds",
                       tc_type_name(type));
    if (map->min.value != width || map->max.value != width)
        return tc_fail(err, TC_ERR_DATA,
                       "a zone map's binary bounds have %" PRIu64 " and %" PRIu64
                       " bytes, where %s needs %zu",
                       map->min.value, map->max.value, tc_type_name(type), width);
    return TC_OK;
}

/* *min and *max are zero to begin with. */
static tc_status decode(tc_type type, tc_bytes in, unsigned *flags, void *min, void *max,
                        tc_error *err)
{
    const tc_type_info *info = tc_type_of(type);
    const bool is_float = info->family == TC_FAMILY_FLOAT;
    message map;
    if (!parse_message(in, &map))
        return tc_fail(err, TC_ERR_DATA, "a zone map is malformed");
    const bool has_bounds = tc_zone_map_has_bounds((tc_zone_map){.flags = map.flags});
    if (map.encoding != TC_BOUNDS_TEXT)
        TC_TRY(check_encoding(type, &map, has_bounds, err));
    *flags = map.flags | (map.encoding == TC_BOUNDS_BINARY ? TC_ZONE_IS_BINARY : 0);
    if (type.id == TC_TYPE_GEOMETRY && !has_bounds && map.box.bytes &&
        map.box.value == sizeof(tc_box)) {
        *flags |= TC_ZONE_HAS_BOX;
        *(tc_string *)min = tc_string_borrow((const char *)map.box.bytes, sizeof(tc_box));
    }
    if (!has_bounds)
        return TC_OK;

    bool is_usable = !is_float || (map.stated & TC_ZONE_HAS_NAN);
    if (is_usable && map.encoding == TC_BOUNDS_BINARY) {
        TC_BY_WIDTH(info->width, memcpy(min, map.min.bytes, WIDTH));
        TC_BY_WIDTH(info->width, memcpy(max, map.max.bytes, WIDTH));
    } else if (is_usable) {
        is_usable = parse_bounds(type, &map, min, max);
    }
    if (!is_usable) {
        *flags |= TC_ZONE_PASS_ALL;
        memset(min, 0, info->width);
        memset(max, 0, info->width);
    } else if (is_float) {
        restore_non_finite(type, map.flags, min, max);
    }
    return TC_OK;
}

tc_status tc_zone_map_decode(tc_type type, const void *bytes, size_t length, tc_arena *arena,
                             tc_zone_map *out, tc_error *err)
{
    const size_t width = tc_type_of(type)->width;
    char *bounds = tc_arena_alloc(arena, 2, width, err);
    if (!bounds)
        return TC_ERR_MEMORY;
    *out = (tc_zone_map){0, bounds, bounds + width};
    return decode(type, tc_bytes_of(length ? bytes : "", length), &out->flags, bounds,
                  bounds + width, err);
}

tc_status tc_zone_maps_decode(tc_type type, const void *bytes, size_t length, size_t count,
                              tc_arena *arena, tc_zone_maps *out, tc_error *err)
{
    const size_t width = tc_type_of(type)->width;
    char *mins = tc_arena_alloc(arena, count, 2 * width + 1, err);
    if (!mins)
        return TC_ERR_MEMORY;
    char *maxes = mins + count * width;
    *out = (tc_zone_maps){
        count, (uint8_t *)maxes + count * width, {type, mins, NULL}, {type, maxes, NULL}};
    tc_bytes in = tc_bytes_of(bytes, length);
    size_t page = 0;
    while (in.next < in.end && !in.failed) {
        const field next = take_field(&in);
        unsigned flags;
        if (next.number != 1)
            continue;
        if (!next.bytes || page == count)
            return tc_fail(err, TC_ERR_DATA, "the pages' zone maps are malformed");
        TC_TRY(decode(type, tc_bytes_of(next.bytes, next.value), &flags, mins + page * width,
                      maxes + page * width, err));
        out->flags[page++] = (uint8_t)flags;
    }
    if (in.failed || page < count)
        return tc_fail(err, TC_ERR_DATA, "the pages' zone maps are malformed");
    return TC_OK;
}
