/* Reading the bytes of sketches: checking, estimating, and their text. */
#include "data/sketch/hll_form.h"

#include <math.h>

#include "base/text/ascii.h"
#include "data/sketch/summary.h"

#define HIGHEST_ENTRY_RANK 39

static unsigned highest_rank(unsigned precision)
{
    return 65 - precision;
}

static bool has_valid_content(const tc_hll_form *form)
{
    const uint8_t *bytes = form->bytes;
    const size_t count = form->count;
    if (form->has_registers) {
        uint8_t highest = 0;
        for (size_t i = 0; i < count; i++)
            highest = TC_MAX(highest, bytes[i]);
        return count == (size_t)1 << form->precision && highest <= highest_rank(form->precision);
    }
    /* A rank out of range makes one of the differences negative. */
    uint32_t signs = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t rank = tc_hll_entry_at(bytes, i) & 63;
        signs |= (rank - 1) | (HIGHEST_ENTRY_RANK - rank);
    }
    return signs >> 31 == 0 && count <= 2 * (size_t)tc_hll_longest_list(TC_HLL_GREATEST_PRECISION);
}

tc_status tc_hll_open(const void *bytes, size_t length, tc_hll_form *out, tc_error *err)
{
    const uint8_t *header = bytes;
    if (length > 0 && header[0] != TC_HLL_VERSION)
        return tc_fail(err, TC_ERR_DATA, "an HLL has the version %u, but only %d is known",
                       header[0], TC_HLL_VERSION);
    if (length >= TC_HLL_HEADER_BYTES && header[1] >= TC_HLL_LEAST_PRECISION &&
        header[1] <= TC_HLL_GREATEST_PRECISION && header[2] <= 1) {
        const size_t width = header[2] ? 1 : TC_HLL_ENTRY_BYTES;
        length -= TC_HLL_HEADER_BYTES;
        *out = (tc_hll_form){header[1], header[2], header + TC_HLL_HEADER_BYTES, length / width};
        if (length % width == 0 && has_valid_content(out))
            return TC_OK;
    }
    return tc_fail(err, TC_ERR_DATA, "malformed HLL");
}

/* This and the next correct for empty and for full registers. */
static double sigma(double x)
{
    double sum = x, weight = 1, before;
    do {
        x *= x;
        before = sum;
        sum += x * weight;
        weight += weight;
    } while (sum != before);
    return sum;
}

static double tau(double x)
{
    double sum = 1 - x, weight = 1, before;
    do {
        x = sqrt(x);
        before = sum;
        weight /= 2;
        sum -= (1 - x) * (1 - x) * weight;
    } while (sum != before);
    return sum / 3;
}

/* O. Ertl, "New cardinality estimation algorithms for HyperLogLog sketches": unbiased at every
 * size, and made of operations that round alike on every machine. */
static double estimate_registers(const tc_hll_form *form)
{
    const double size = (double)form->count, ln_2 = 0.6931471805599453;
    const unsigned highest = highest_rank(form->precision);
    /* Neighbours are often equal, and in one table each would wait for the last. */
    uint32_t tables[4][64] = {{0}}, counts[64];
    for (size_t i = 0; i < form->count; i += 4)
        for (size_t k = 0; k < 4; k++)
            tables[k][form->bytes[i + k]]++;
    for (size_t rank = 0; rank < TC_COUNT(counts); rank++)
        counts[rank] = tables[0][rank] + tables[1][rank] + tables[2][rank] + tables[3][rank];
    double sum = size * tau(1 - counts[highest] / size);
    for (unsigned rank = highest - 1; rank > 0; rank--)
        sum = (sum + counts[rank]) / 2;
    sum += size * sigma(counts[0] / size);
    return TC_MIN(rint(size * size / (2 * ln_2 * sum)), 0x1p62);
}

tc_status tc_hll_estimate(const tc_string *value, double *out, tc_error *err)
{
    tc_hll_form form;
    TC_TRY(tc_hll_open(tc_string_bytes(value), tc_string_length(value), &form, err));
    *out = form.has_registers ? estimate_registers(&form) : (double)form.count;
    return TC_OK;
}

static bool is_tidy(const tc_hll_form *form)
{
    for (size_t i = 1; !form->has_registers && i < form->count; i++)
        if (tc_hll_entry_at(form->bytes, i - 1) >= tc_hll_entry_at(form->bytes, i))
            return false;
    return form->has_registers || form->count <= tc_hll_longest_list(form->precision);
}

tc_status tc_hll_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                      tc_arena *arena, tc_string *out, tc_error *err)
{
    (void)zone;
    tc_hll_form form;
    TC_TRY(tc_hex_read(type, text, length, arena, out, err));
    TC_TRY(tc_hll_open(tc_string_bytes(out), tc_string_length(out), &form, err));
    return is_tidy(&form) ? TC_OK : tc_fail(err, TC_ERR_DATA, "malformed HLL");
}

void tc_hll_write(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out)
{
    (void)type, (void)zone;
    tc_hex_append(tc_string_bytes(cell), tc_string_length(cell), out);
}
