#include <math.h>

#include "base/message.h"
#include "base/vectorized.h"
#include "proto/segment.pb-c.h"
#include "store/codec/bytes.h"
#include "store/codec/page.h"
#include "store/stats/zone_map.h"

#define PAGES_FIELD_TAG 0x0a
#define LEAST_RUN_ROWS 8
#define INFINITY_BITS INT64_C(0x7ff0000000000000)

/* The bounds leave out NaN and infinities, and are NULL while there are none. */
typedef struct {
    unsigned flags;
    tc_value min, max;
    tc_box box;
} extent;

static extent empty_extent(tc_type type)
{
    const tc_value none = {.type = type, .is_null = true};
    return (extent){0, none, none, TC_EMPTY_BOX};
}

static void widen(extent *zone, const tc_value *min, const tc_value *max)
{
    const tc_type_info *type = tc_type_of(min->type);
    if (zone->min.is_null || type->compare(&min->as, &zone->min.as) < 0)
        zone->min = *min;
    if (zone->max.is_null || type->compare(&max->as, &zone->max.as) > 0)
        zone->max = *max;
}

/* Flipping a negative double's other bits orders doubles as integers, and undoes itself. */
static inline int64_t ordered(int64_t bits, int64_t flip)
{
    return bits ^ (bits < 0 ? flip : 0);
}

TC_VECTORIZED(find_range, (const char *values, size_t count, int64_t flip, int64_t *range),
              (values, count, flip, range))
{
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        const int64_t key = ordered((int64_t)tc_bytes_word(values + i * sizeof key), flip);
        low = TC_MIN(low, key);
        high = TC_MAX(high, key);
    }
    range[0] = low;
    range[1] = high;
}

/* The usual case: 64-bit numbers or times, all present and finite. */
static bool measure_words(const tc_vector *values, size_t rows, extent *out)
{
    const tc_type_info *type = tc_type_of(values->type);
    const bool is_float = type->family == TC_FAMILY_FLOAT;
    if (type->width != sizeof(int64_t) || (values->nulls && memchr(values->nulls, 1, rows)) ||
        !(is_float || type->family == TC_FAMILY_INTEGER || type->family == TC_FAMILY_TIME))
        return false;
    const int64_t flip = is_float ? INT64_MAX : 0;
    int64_t range[2];
    find_range(values->values, rows, flip, range);
    if (is_float && (range[0] <= ~INFINITY_BITS || range[1] >= INFINITY_BITS))
        return false;
    out->flags = TC_ZONE_HAS_NOT_NULL;
    out->min = (tc_value){values->type, .as.int64 = ordered(range[0], flip)};
    out->max = (tc_value){values->type, .as.int64 = ordered(range[1], flip)};
    return true;
}

/* The flag of a float that is not finite, or 0. */
static unsigned non_finite_flag(const tc_vector *values, size_t row)
{
    const double value = values->type.id == TC_TYPE_REAL ? ((const float *)values->values)[row]
                                                         : ((const double *)values->values)[row];
    return isfinite(value) ? 0
           : isnan(value)  ? TC_ZONE_HAS_NAN
           : value > 0     ? TC_ZONE_HAS_POSITIVE_INF
                           : TC_ZONE_HAS_NEGATIVE_INF;
}

/* Orders two values of one rank. */
static inline int break_tie(const tc_type_info *type, const char *values, size_t a, size_t b)
{
    const char *left = values + a * type->width, *right = values + b * type->width;
    if (type->has_exact_ranks ||
        (type->width == sizeof(tc_string) && memcmp(left, right, sizeof(tc_string)) == 0))
        return 0;
    return type->compare(left, right);
}

/* The tags of a sorted table come in runs, and only the first of each is compared. */
static bool measure_runs(const tc_vector *values, size_t rows, extent *out)
{
    const tc_string *strings = values->values;
    if (values->type.id != TC_TYPE_STRING || values->nulls || rows < LEAST_RUN_ROWS)
        return false;
    uint32_t starts[TC_PAGE_ROWS / LEAST_RUN_ROWS], count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        if (row > 0 && tc_string_equal(&strings[row], &strings[row - 1]))
            continue;
        if (count == rows / LEAST_RUN_ROWS)
            return false;
        starts[count++] = row;
    }
    for (size_t i = 0; i < count; i++) {
        const tc_value value = {values->type, .as.string = strings[starts[i]]};
        widen(out, &value, &value);
    }
    out->flags = TC_ZONE_HAS_NOT_NULL;
    return true;
}

static extent measure(const tc_vector *values, size_t rows)
{
    const tc_type_info *type = tc_type_of(values->type);
    extent zone = empty_extent(values->type);
    if (measure_words(values, rows, &zone) || measure_runs(values, rows, &zone))
        return zone;
    /* A sorted key fills most of its pages with one value. */
    if (!values->nulls &&
        memcmp(values->values, tc_vector_at(values, 1), (rows - 1) * type->width) == 0)
        rows = 1;
    const bool is_bounded = !type->is_variable || values->type.id == TC_TYPE_STRING;
    for (size_t row = 0; values->type.id == TC_TYPE_GEOMETRY && row < rows; row++)
        zone.box = tc_box_union(tc_geometry_box(tc_vector_at(values, row)), zone.box);
    uint64_t ranks[TC_PAGE_ROWS];
    size_t low = rows, high = rows;
    if (is_bounded)
        type->rank(values->values, rows, ranks);
    for (size_t row = 0; row < rows; row++) {
        const bool is_null = tc_vector_is_null(values, row);
        const unsigned non_finite =
            type->family == TC_FAMILY_FLOAT ? non_finite_flag(values, row) : 0;
        zone.flags |= is_null ? TC_ZONE_HAS_NULL : TC_ZONE_HAS_NOT_NULL | non_finite;
        if (is_null || non_finite || !is_bounded)
            continue;
        if (low == rows)
            low = high = row;
        if (ranks[row] < ranks[low] ||
            (ranks[row] == ranks[low] && break_tie(type, values->values, row, low) < 0))
            low = row;
        else if (ranks[row] > ranks[high] ||
                 (ranks[row] == ranks[high] && break_tie(type, values->values, row, high) > 0))
            high = row;
    }
    if (low < rows) {
        zone.min = tc_value_at(values, low);
        zone.max = tc_value_at(values, high);
    }
    return zone;
}

typedef struct {
    uint8_t bytes[TC_ZONE_STRING_BYTES];
} bound_room;

_Static_assert(TC_PRINT_MAX <= TC_ZONE_STRING_BYTES, "a printed bound fits");

static ProtobufCBinaryData encode_bound(const tc_value *value, bool is_binary, bound_room *room)
{
    const tc_type_info *type = tc_type_of(value->type);
    size_t length;
    if (value->type.id == TC_TYPE_STRING) {
        length = TC_MIN(tc_string_length(&value->as.string), sizeof room->bytes);
        memcpy(room->bytes, tc_string_bytes(&value->as.string), length);
    } else if (is_binary) {
        length = type->width;
        memcpy(room->bytes, &value->as, length);
    } else {
        length = type->print(value->type, &value->as, NULL, (char *)room->bytes);
    }
    return (ProtobufCBinaryData){length, room->bytes};
}

/* Raises a maximum that may have been cut above every string that begins with it. */
static void round_up(ProtobufCBinaryData bound)
{
    for (size_t i = bound.len; i-- > 0 && ++bound.data[i] == 0;)
        continue;
}

static void put_zone(const extent *zone, tc_bounds_encoding encoding, bool is_element,
                     tc_buffer *out)
{
    const tc_type type = zone->min.type;
    const bool is_binary = encoding == TC_BOUNDS_BINARY && tc_type_has_binary_bounds(type);
    const bool has_bounds = !zone->min.is_null;
    bound_room low, high;
    Tercet__ZoneMap map = TERCET__ZONE_MAP__INIT;
    map.has_min = map.has_max = map.has_has_null = map.has_has_not_null = map.has_pass_all = true;
    map.has_has_positive_inf = map.has_has_negative_inf = map.has_has_nan = true;
    map.has_null = (zone->flags & TC_ZONE_HAS_NULL) != 0;
    map.has_not_null = (zone->flags & TC_ZONE_HAS_NOT_NULL) != 0;
    map.pass_all = map.has_not_null && !has_bounds;
    map.has_positive_inf = (zone->flags & TC_ZONE_HAS_POSITIVE_INF) != 0;
    map.has_negative_inf = (zone->flags & TC_ZONE_HAS_NEGATIVE_INF) != 0;
    map.has_nan = (zone->flags & TC_ZONE_HAS_NAN) != 0;
    map.has_value_encoding = is_binary;
    map.value_encoding = TC_BOUNDS_BINARY;
    map.min = has_bounds ? encode_bound(&zone->min, is_binary, &low)
                         : (ProtobufCBinaryData){0, low.bytes};
    map.max = has_bounds ? encode_bound(&zone->max, is_binary, &high) : map.min;
    if (map.max.len == TC_ZONE_STRING_BYTES)
        round_up(map.max);
    map.has_box = !tc_box_is_empty(zone->box);
    map.box = (ProtobufCBinaryData){sizeof zone->box, (uint8_t *)&zone->box};

    if (is_element) {
        uint8_t head[1 + TC_VARINT_MAX] = {PAGES_FIELD_TAG};
        const uint8_t *end = tc_put_varint(head + 1, tercet__zone_map__get_packed_size(&map));
        tc_buffer_append(out, head, (size_t)(end - head));
    }
    tc_message_pack(&map.base, out);
}

void tc_zone_maps_encode(const tc_vector *values, size_t rows, tc_bounds_encoding encoding,
                         tc_buffer *pages, tc_buffer *whole)
{
    extent all = empty_extent(values->type);
    for (size_t first = 0; first < rows; first += TC_PAGE_ROWS) {
        const tc_vector page = tc_vector_from(values, first);
        const extent zone = measure(&page, TC_MIN(TC_PAGE_ROWS, rows - first));
        put_zone(&zone, encoding, true, pages);
        all.flags |= zone.flags;
        all.box = tc_box_union(all.box, zone.box);
        if (!zone.min.is_null)
            widen(&all, &zone.min, &zone.max);
    }
    put_zone(&all, encoding, false, whole);
}
