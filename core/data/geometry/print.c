/* Writes WKT and GeoJSON, spelled as PostGIS does. */
#include <stdlib.h>

#include "data/geometry/wkb.h"
#include "data/numeric/number.h"

#define ALL_DECIMALS 30

typedef struct {
    const char *at, *end;
    bool is_json;
    int decimals;
    tc_buffer *out;
} writer;

/* digits * 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} numeral;

static numeral shortest_numeral(double magnitude)
{
    char text[TC_PRINT_MAX] = "";
    tc_print_double(magnitude, text);
    numeral number = {0};
    const char *at = text;
    for (bool is_fraction = false; *at && *at != 'e'; at++) {
        if (*at == '.') {
            is_fraction = true;
        } else {
            number.digits = number.digits * 10 + (uint64_t)(*at - '0');
            number.exponent -= is_fraction;
        }
    }
    number.exponent += *at ? (int)strtol(at + 1, NULL, 10) : 0;
    return number;
}

/* To a multiple of 10^exponent, ties to even, and without zeros at the end. */
static numeral round_numeral(numeral number, int exponent)
{
    uint64_t dropped = 0;
    bool dropped_more = false;
    for (; number.exponent < exponent; number.exponent++, number.digits /= 10) {
        dropped_more |= dropped != 0;
        dropped = number.digits % 10;
    }
    number.digits += dropped > 5 || (dropped == 5 && (dropped_more || number.digits % 2));
    for (; number.digits && number.digits % 10 == 0; number.digits /= 10)
        number.exponent++;
    return number;
}

static void write_number(const writer *self, double value)
{
    static const char zeros[] = "000000000000000";
    const bool has_exponent = fabs(value) <= 1e-8 || fabs(value) >= 1e15;
    char digits[TC_PRINT_MAX];
    numeral number = shortest_numeral(fabs(value));
    const int first = number.exponent + (int)tc_print_int64((int64_t)number.digits, digits) - 1;
    number = round_numeral(number, (has_exponent ? first : 0) - self->decimals);
    if (number.digits == 0) {
        tc_buffer_add(self->out, "0");
        return;
    }
    const int length = (int)tc_print_int64((int64_t)number.digits, digits);
    const int whole = has_exponent ? 1 : length + number.exponent;
    tc_buffer_add(self->out, value < 0 ? "-" : "");
    tc_buffer_append(self->out, whole > 0 ? digits : zeros,
                     (size_t)TC_MAX(TC_MIN(whole, length), 1));
    tc_buffer_add(self->out, whole < length ? "." : "");
    tc_buffer_append(self->out, zeros, (size_t)(whole < 0 ? -whole : TC_MAX(whole - length, 0)));
    if (whole < length)
        tc_buffer_append(self->out, digits + TC_MAX(whole, 0), (size_t)(length - TC_MAX(whole, 0)));
    if (has_exponent)
        tc_buffer_printf(self->out, "e%+d", number.exponent + length - 1);
}

static void say(const writer *self, const char *wkt, const char *json)
{
    tc_buffer_add(self->out, self->is_json ? json : wkt);
}

static void write_point(writer *self)
{
    const tc_position point = tc_point_at(self->at, 0);
    self->at += sizeof point;
    say(self, "", "[");
    write_number(self, point.x);
    say(self, " ", ",");
    write_number(self, point.y);
    say(self, "", "]");
}

static void write_geometry(writer *self);

static void write_body(writer *self, tc_shape shape, bool follows_name)
{
    const bool is_point = shape == TC_SHAPE_POINT;
    uint32_t count = is_point && !isnan(tc_point_at(self->at, 0).x);
    if (!is_point)
        tc_wkb_count(&self->at, self->end, &count);
    if (count == 0) {
        self->at += is_point ? sizeof(tc_position) : 0;
        say(self, follows_name ? " EMPTY" : "EMPTY", "[]");
        return;
    }
    say(self, "(", is_point ? "" : "[");
    for (size_t i = 0; i < count; i++) {
        tc_buffer_add(self->out, i ? "," : "");
        if (shape <= TC_SHAPE_LINE)
            write_point(self);
        else if (shape == TC_SHAPE_POLYGON)
            write_body(self, TC_SHAPE_LINE, false);
        else if (shape == TC_SHAPE_COLLECTION)
            write_geometry(self);
        else
            write_body(self, tc_wkb_shape(&self->at, self->end), false);
    }
    say(self, ")", is_point ? "" : "]");
}

static void write_geometry(writer *self)
{
    const tc_shape shape = tc_wkb_shape(&self->at, self->end);
    if (self->is_json)
        tc_buffer_printf(self->out, "{\"type\":\"%s\",\"%s\":", tc_shape_names[shape],
                         shape == TC_SHAPE_COLLECTION ? "geometries" : "coordinates");
    for (const char *letter = tc_shape_names[shape]; *letter && !self->is_json; letter++)
        tc_buffer_append(self->out, &(char){(char)(*letter & ~' ')}, 1);
    write_body(self, shape, true);
    say(self, "", "}");
}

/* The check comes first, so that the steps above need none. */
static void write_value(const tc_string *cell, bool is_json, unsigned decimals, tc_buffer *out)
{
    const tc_path_walk bytes = tc_paths_open(cell);
    writer self = {bytes.at, bytes.end, is_json, (int)TC_MIN(decimals, ALL_DECIMALS), out};
    if (tc_geometry_flaw(cell))
        say(&self, "DAMAGED", "null");
    else
        write_geometry(&self);
}

void tc_geometry_write_wkt(const tc_string *cell, unsigned decimals, tc_buffer *out)
{
    write_value(cell, false, decimals, out);
}

void tc_geometry_write_geojson(const tc_string *cell, unsigned decimals, tc_buffer *out)
{
    write_value(cell, true, decimals, out);
}

void tc_geometry_write(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out)
{
    (void)type;
    (void)zone;
    write_value(cell, false, ALL_DECIMALS, out);
}
