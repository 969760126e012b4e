#include "formats/parquet/decode/rle.h"

#include "base/isa.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Eight values fill a whole number of bytes. */
#define GROUP 8
/* Then a value lies within four bytes, wherever it starts. */
#define WIDEST_IN_LANES 25

static inline uint32_t value_at(const uint8_t *packed, uint64_t index, unsigned width)
{
    uint64_t word;
    memcpy(&word, packed + index * width / 8, sizeof word);
    return (uint32_t)(word >> index * width % 8 & ((UINT64_C(1) << width) - 1));
}

#ifdef __x86_64__
/* Each half of the register loads the bytes of four values, and each lane picks its own. */
TC_TARGET_AVX2 static void unpack_groups_avx2(const uint8_t *packed, unsigned width, size_t groups,
                                              uint32_t *out)
{
    const int upper = (int)width / 2;
    const __m256i bits = _mm256_sub_epi32(
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                           _mm256_set1_epi32((int)width)),
        _mm256_slli_epi32(_mm256_setr_epi32(0, 0, 0, 0, upper, upper, upper, upper), 3));
    const __m256i picks = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    const __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    const __m256i mask = _mm256_set1_epi32((1 << width) - 1);
    for (size_t i = 0; i < groups; i++, packed += width) {
        const __m256i bytes =
            _mm256_loadu2_m128i((const __m128i *)(packed + upper), (const __m128i *)packed);
        const __m256i values = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, picks), shifts);
        _mm256_storeu_si256((__m256i *)(out + i * GROUP), _mm256_and_si256(values, mask));
    }
}
#endif

static void unpack(const uint8_t *packed, uint64_t first, size_t count, unsigned width,
                   uint32_t *out)
{
    size_t i = 0;
#ifdef __x86_64__
    if (width <= WIDEST_IN_LANES && tc_isa_active() >= TC_ISA_AVX2) {
        for (; i < count && (first + i) % GROUP != 0; i++)
            out[i] = value_at(packed, first + i, width);
        unpack_groups_avx2(packed + (first + i) / GROUP * width, width, (count - i) / GROUP,
                           out + i);
        i += (count - i) / GROUP * GROUP;
    }
#endif
    for (; i < count; i++)
        out[i] = value_at(packed, first + i, width);
}

static void unpack_high_bit_first(const uint8_t *packed, uint64_t first, size_t count,
                                  unsigned width, uint32_t *out)
{
    for (uint64_t i = 0, bit = first * width; i < count; i++) {
        out[i] = 0;
        for (unsigned j = 0; j < width; j++, bit++)
            out[i] = out[i] << 1 | (packed[bit / 8] >> (7 - bit % 8) & 1);
    }
}

tc_rle_decoder tc_rle_open_packed(tc_byte_range bytes, unsigned width, bool is_high_bit_first)
{
    return (tc_rle_decoder){.width = width,
                            .left = tc_range_length(bytes) * 8 / width,
                            .packed = bytes.at,
                            .is_high_bit_first = is_high_bit_first};
}

static bool start_run(tc_rle_decoder *self)
{
    uint64_t header;
    tc_byte_range run;
    if (!tc_range_take_varint(&self->bytes, &header) || header > UINT32_MAX)
        return false;
    self->left = header >> 1;
    self->taken = self->repeated = 0;
    self->packed = NULL;
    if (header & 1) {
        /* Some writers leave out the padding of the last group. */
        const size_t length = TC_MIN(self->left * self->width, tc_range_length(self->bytes));
        self->left = self->width > 0 ? length * 8 / self->width : self->left * GROUP;
        self->packed = self->bytes.at;
        self->bytes.at += length;
        return true;
    }
    if (!tc_range_take(&self->bytes, (self->width + 7) / 8, &run))
        return false;
    memcpy(&self->repeated, run.at, tc_range_length(run));
    return true;
}

bool tc_rle_read(tc_rle_decoder *decoder, size_t count, uint32_t *out)
{
    while (count > 0) {
        if (decoder->left == 0 && !start_run(decoder))
            return false;
        const size_t step = TC_MIN(count, decoder->left);
        const uint32_t repeated = decoder->repeated;
        if (decoder->packed && decoder->is_high_bit_first)
            unpack_high_bit_first(decoder->packed, decoder->taken, step, decoder->width, out);
        else if (decoder->packed)
            unpack(decoder->packed, decoder->taken, step, decoder->width, out);
        else
            for (size_t i = 0; i < step; i++)
                out[i] = repeated;
        decoder->taken += step;
        decoder->left -= step;
        out += step;
        count -= step;
    }
    return true;
}

size_t tc_rle_take_run(tc_rle_decoder *decoder, size_t most, uint32_t *value)
{
    /* After a malformed run nothing is left, so the next read fails. */
    if (decoder->left == 0 && !start_run(decoder))
        *decoder = (tc_rle_decoder){0};
    const size_t count = decoder->packed ? 0 : TC_MIN(most, decoder->left);
    decoder->left -= count;
    *value = decoder->repeated;
    return count;
}
