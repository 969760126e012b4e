/* Reads well-known binary in hexadecimal: in either byte order, and with PostGIS's SRID. */
#include "base/text/ascii.h"
#include "data/geometry/wkb.h"

#define HAS_SRID UINT32_C(0x20000000)
#define HAS_Z_OR_M UINT32_C(0xc0000000)
#define FIRST_WITH_Z 1001
#define LAST_WITH_Z_AND_M 3007

typedef struct {
    const char *at, *end;
    bool is_big_endian;
    const char *why; /* the first fault */
    tc_buffer *out;
} reader;

static void refuse(reader *self, const char *why)
{
    self->why = self->why ? self->why : why;
}

static uint64_t read_number(reader *self, unsigned bytes)
{
    uint64_t number = 0;
    for (unsigned i = 0; i < 2 * bytes; i++, self->at++) {
        const int digit = self->at < self->end ? tc_hex_value(*self->at) : -1;
        if (digit < 0) {
            refuse(self,
                   self->at == self->end ? "it ends too soon" : "expected hexadecimal digits");
            return 0;
        }
        number = number << 4 | (uint64_t)digit;
    }
    return self->is_big_endian ? number : __builtin_bswap64(number) >> (64 - 8 * bytes);
}

static void read_geometry(reader *self, unsigned depth);

static void read_body(reader *self, tc_shape shape, unsigned depth)
{
    if (shape == TC_SHAPE_POINT) {
        const uint64_t x = read_number(self, 8), y = read_number(self, 8);
        tc_wkb_add_point(self->out, tc_point_at((const char *)(uint64_t[]){x, y}, 0));
        return;
    }
    const uint32_t count = (uint32_t)read_number(self, 4);
    tc_buffer_append(self->out, &count, sizeof count);
    for (size_t i = 0; i < count && !self->why; i++) {
        if (shape <= TC_SHAPE_POLYGON)
            read_body(self, (tc_shape)(shape - 1), depth);
        else
            read_geometry(self, depth + 1);
    }
}

static void read_geometry(reader *self, unsigned depth)
{
    const uint64_t order = read_number(self, 1);
    self->is_big_endian = order == 0;
    const uint64_t code = read_number(self, 4), shape = code & ~HAS_SRID;
    if (code & HAS_Z_OR_M || (shape >= FIRST_WITH_Z && shape <= LAST_WITH_Z_AND_M))
        refuse(self, TC_TOO_MANY_DIMENSIONS);
    if (order > 1 || shape == TC_SHAPE_ANY || shape >= TC_SHAPE_COUNT)
        refuse(self, TC_UNKNOWN_SHAPE);
    if (code & HAS_SRID && !tc_srid_is_known((int64_t)read_number(self, 4)))
        refuse(self, TC_UNKNOWN_SRID);
    if (depth > TC_MAX_SHAPE_DEPTH)
        refuse(self, TC_TOO_DEEP);
    if (self->why)
        return;
    tc_wkb_add_shape(self->out, (tc_shape)shape);
    read_body(self, (tc_shape)shape, depth);
}

const char *tc_wkb_from_hex(const char *text, size_t length, tc_buffer *out)
{
    const bool has_prefix = length >= 2 && text[0] == '\\' && text[1] == 'x';
    reader self = {has_prefix ? text + 2 : text, text + length, .out = out};
    read_geometry(&self, 0);
    return self.why || self.at == self.end ? self.why : "more digits follow its end";
}
