/* Reads well-known text. GEOS's reader ignores what follows a geometry, recurses without a limit,
 * and changes the locale of the whole process. */
#include <ctype.h>
#include <strings.h>

#include "base/text/ascii.h"
#include "data/geometry/wkb.h"
#include "data/numeric/number.h"

typedef struct {
    const char *at, *end;
    tc_buffer *out;
} reader;

static bool is_sign(char character)
{
    return character == '(' || character == ')' || character == ',' || character == '=' ||
           character == ';';
}

/* The length of the next sign, word or number, which starts at self->at. 0 at the end. */
static size_t peek(reader *self)
{
    while (self->at < self->end && tc_ascii_is_space(*self->at))
        self->at++;
    const char *after = self->at;
    while (after < self->end && !is_sign(*after) && !tc_ascii_is_space(*after))
        after++;
    return after > self->at ? (size_t)(after - self->at) : after < self->end;
}

static bool accept(reader *self, const char *word)
{
    const size_t length = peek(self);
    if (length != strlen(word) || strncasecmp(self->at, word, length) != 0)
        return false;
    self->at += length;
    return true;
}

static bool accept_number(reader *self, double *out)
{
    const size_t length = peek(self);
    if (!tc_parse_double(self->at, length, out) || !isfinite(*out))
        return false;
    self->at += length;
    return true;
}

static const char *read_point(reader *self)
{
    tc_position point;
    if (!accept_number(self, &point.x) || !accept_number(self, &point.y))
        return "expected two finite numbers with a space between them";
    tc_wkb_add_point(self->out, point);
    return accept_number(self, &point.x) ? TC_TOO_MANY_DIMENSIONS : NULL;
}

static const char *read_geometry(reader *self, unsigned depth);
static const char *read_body(reader *self, tc_shape shape, unsigned depth);

static const char *read_item(reader *self, tc_shape owner, unsigned depth)
{
    if (owner <= TC_SHAPE_LINE)
        return read_point(self);
    if (owner == TC_SHAPE_POLYGON)
        return read_body(self, TC_SHAPE_LINE, depth);
    if (owner == TC_SHAPE_COLLECTION)
        return read_geometry(self, depth + 1);
    tc_wkb_add_shape(self->out, tc_shape_member(owner));
    reader ahead = *self;
    const bool is_bare = owner == TC_SHAPE_POINTS && accept_number(&ahead, &(double){0});
    return is_bare ? read_point(self) : read_body(self, tc_shape_member(owner), depth);
}

static const char *read_body(reader *self, tc_shape shape, unsigned depth)
{
    const bool is_point = shape == TC_SHAPE_POINT;
    const size_t count = is_point ? 0 : tc_wkb_add_count(self->out);
    if (accept(self, "EMPTY")) {
        if (is_point)
            tc_wkb_add_point(self->out, (tc_position){NAN, NAN});
        return NULL;
    }
    if (!accept(self, "("))
        return accept(self, "Z") || accept(self, "M") || accept(self, "ZM") ? TC_TOO_MANY_DIMENSIONS
                                                                            : "expected (";
    do {
        const char *why = read_item(self, shape, depth);
        if (why)
            return why;
        if (!is_point)
            tc_wkb_raise_count(self->out, count);
    } while (!is_point && accept(self, ","));
    return accept(self, ")") ? NULL : "expected )";
}

static const char *read_geometry(reader *self, unsigned depth)
{
    if (depth > TC_MAX_SHAPE_DEPTH)
        return TC_TOO_DEEP;
    for (tc_shape shape = TC_SHAPE_POINT; shape < TC_SHAPE_COUNT; shape++) {
        if (accept(self, tc_shape_names[shape])) {
            tc_wkb_add_shape(self->out, shape);
            return read_body(self, shape, depth);
        }
    }
    return TC_UNKNOWN_SHAPE;
}

const char *tc_wkb_from_wkt(const char *text, size_t length, tc_buffer *out)
{
    reader self = {text, text + length, out};
    if (accept(&self, "SRID") &&
        !(accept(&self, "=") && (accept(&self, "4326") || accept(&self, "0")) &&
          accept(&self, ";")))
        return TC_UNKNOWN_SRID;
    const char *why = read_geometry(&self, 0);
    return why || peek(&self) == 0 ? why : "more text follows its end";
}
