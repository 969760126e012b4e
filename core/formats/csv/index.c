/* Each chunk of 64 bytes becomes bit masks. A running XOR of the quotes gives the bytes inside
 * them, as in Langdale and Lemire's "Parsing Gigabytes of JSON per Second"; chunks with a quote in
 * the middle of a plain cell are put right one quote at a time. */
#include "formats/csv/index.h"

#include "formats/convert/swar.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define MARKS_AT_ONCE 6

typedef struct {
    uint64_t delimiters, newlines, quotes, non_ascii;
    bool is_plain; /* the last two are empty; found apart, since often nothing more is asked */
} chunk;

typedef struct {
    tc_dialect dialect;
    const char *text;
    uint64_t inside; /* all ones if the last chunk ended inside quotes */
    uint64_t closed; /* 1 if it ended with a closing quote */
    tc_csv_index index;
} indexer;

/* The steps that differ between instruction sets. */
typedef chunk (*chunk_reader)(const char *bytes, tc_dialect dialect);
typedef uint64_t (*xor_runner)(uint64_t bits);
/* May write up to 80 entries, of which those for the set bits count. */
typedef void (*mark_writer)(uint64_t bits, uint32_t base, uint32_t *out);

static bool starts_cell(tc_dialect dialect, const char *byte)
{
    while (byte[-1] == ' ' && dialect.separator != ' ')
        byte--;
    return tc_csv_is_delimiter(dialect, byte[-1]);
}

TC_INLINE bool ends_cell(tc_dialect dialect, const char *byte)
{
    while (!tc_csv_is_delimiter(dialect, *byte) && tc_csv_is_blank(*byte))
        byte++;
    return tc_csv_is_delimiter(dialect, *byte);
}

static uint64_t special_quotes(tc_dialect dialect, const char *bytes, uint64_t quotes, bool inside,
                               uint64_t after_closing)
{
    uint64_t special = 0;
    for (; quotes; quotes &= quotes - 1) {
        const uint64_t bit = quotes & -quotes;
        if (inside)
            after_closing = bit << 1;
        else if (bit != after_closing && !starts_cell(dialect, bytes + __builtin_ctzll(bit)))
            continue;
        special |= bit;
        inside = !inside;
    }
    return special;
}

/* The bytes of the chunk at `at` that lie inside quotes. */
TC_INLINE uint64_t follow_quotes(indexer *self, xor_runner running_xor, size_t at, uint64_t quotes,
                                 uint64_t delimiters)
{
    const char *bytes = self->text + at;
    uint64_t inside = running_xor(quotes) ^ self->inside;
    const uint64_t may_open = (delimiters | (quotes & ~inside)) << 1 | self->closed |
                              tc_csv_is_delimiter(self->dialect, bytes[-1]);
    if (__builtin_expect((quotes & inside & ~may_open) != 0, 0)) {
        quotes = special_quotes(self->dialect, bytes, quotes, self->inside, self->closed);
        inside = running_xor(quotes) ^ self->inside;
    }
    const uint64_t closing = quotes & ~inside;
    const uint64_t after_closing = closing << 1 | self->closed;
    for (uint64_t odd = after_closing & ~(delimiters | quotes); odd; odd &= odd - 1) {
        const size_t offset = at + (size_t)__builtin_ctzll(odd);
        if (!ends_cell(self->dialect, self->text + offset))
            self->index.flaw = TC_MIN(self->index.flaw, offset);
    }
    self->index.has_quotes = true;
    self->index.has_doubled_quotes |= (after_closing & quotes) != 0;
    self->inside = -(inside >> 63);
    self->closed = closing >> 63;
    return inside;
}

/* Passes the chunks from `at` that have neither quotes nor bytes beyond ASCII, up to `stop`. */
TC_INLINE size_t index_plain(chunk_reader read, mark_writer write, indexer *self, size_t at,
                             size_t stop, uint32_t *marks, size_t wanted)
{
    const tc_dialect dialect = self->dialect;
    const char *text = self->text;
    uint32_t *out = marks + self->index.count, *const full = marks + wanted;
    size_t newlines = 0;
    for (; at < stop && out < full; at += 64) {
        const chunk bits = read(text + at, dialect);
        if (!bits.is_plain)
            break;
        write(bits.delimiters, (uint32_t)at, out);
        out += __builtin_popcountll(bits.delimiters);
        newlines += (size_t)__builtin_popcountll(bits.newlines);
    }
    self->index.count = (size_t)(out - marks);
    self->index.newlines += newlines;
    return at;
}

TC_INLINE tc_csv_index index_with(chunk_reader read, xor_runner running_xor, mark_writer write,
                                  tc_dialect dialect, const char *text, size_t begin, size_t end,
                                  uint32_t *marks, size_t wanted)
{
    indexer self = {
        .dialect = dialect, .text = text, .index = {.flaw = SIZE_MAX, .is_ascii = true}};
    for (size_t at = begin; at < end && self.index.count < wanted; at += 64) {
        chunk bits = read(text + at, dialect);
        if (end - at > 64 && bits.is_plain && !(self.inside | self.closed)) {
            at = index_plain(read, write, &self, at, end - 64, marks, wanted) - 64;
            continue;
        }
        if (__builtin_expect(end - at < 64, 0)) {
            const uint64_t valid = (UINT64_C(1) << (end - at)) - 1;
            bits.delimiters &= valid;
            bits.quotes &= valid;
            bits.non_ascii &= valid;
        }
        if (bits.quotes | self.inside | self.closed) {
            bits.delimiters &= ~follow_quotes(&self, running_xor, at, bits.quotes, bits.delimiters);
            if (self.index.flaw != SIZE_MAX)
                wanted = 0;
        }
        write(bits.delimiters, (uint32_t)at, marks + self.index.count);
        self.index.count += (size_t)__builtin_popcountll(bits.delimiters);
        self.index.newlines += (size_t)__builtin_popcountll(bits.delimiters & bits.newlines);
        self.index.is_ascii &= bits.non_ascii == 0;
    }
    return self.index;
}

/* The compiler's own vectors, which every processor has in some form. */
typedef int8_t sixteen_bytes __attribute__((vector_size(16)));
typedef uint64_t two_words __attribute__((vector_size(16)));

/* Swaps the rows and columns of 8 by 8 bits. */
TC_INLINE uint64_t transpose(uint64_t bits)
{
    static const uint64_t corners[] = {UINT64_C(0x00aa00aa00aa00aa), UINT64_C(0x0000cccc0000cccc),
                                       UINT64_C(0x00000000f0f0f0f0)};
    for (unsigned i = 0; i < 3; i++) {
        const uint64_t swapped = (bits ^ bits >> (7 << i)) & corners[i];
        bits ^= swapped ^ swapped << (7 << i);
    }
    return bits;
}

/* Word w of the chunk gives bit w of each byte, which a transposition puts in order. */
TC_INLINE chunk read_portable(const char *bytes, tc_dialect dialect)
{
    two_words separators = {0}, newlines = {0}, quotes = {0}, non_ascii = {0};
    for (size_t i = 0; i < 4; i++) {
        sixteen_bytes part;
        memcpy(&part, bytes + 16 * i, sizeof part);
        const two_words bit = {TC_BYTES(1) << 2 * i, TC_BYTES(2) << 2 * i};
        separators |= (two_words)(part == (int8_t)dialect.separator) & bit;
        newlines |= (two_words)(part == (int8_t)dialect.newline) & bit;
        quotes |= (two_words)(part == '"') & bit;
        non_ascii |= (two_words)(part < 0) & bit;
    }
    const two_words delimiters = separators | newlines, others = quotes | non_ascii;
    return (chunk){transpose(delimiters[0] | delimiters[1]), transpose(newlines[0] | newlines[1]),
                   transpose(quotes[0] | quotes[1]), transpose(non_ascii[0] | non_ascii[1]),
                   !(others[0] | others[1])};
}

TC_INLINE uint64_t xor_portable(uint64_t bits)
{
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* Several at a time whatever their number, which spares most of the mispredicted branches. The
 * stores are volatile because packing them into a vector is slower. */
TC_INLINE void write_portable(uint64_t bits, uint32_t base, uint32_t *out)
{
    do {
        for (unsigned i = 0; i < MARKS_AT_ONCE; i++, bits &= bits - 1)
            *(volatile uint32_t *)out++ =
                base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
    } while (bits);
}

#ifdef __x86_64__
TC_TARGET_AVX2 TC_INLINE uint64_t top_bits_avx2(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

TC_TARGET_AVX2 TC_INLINE __m256i equal_avx2(__m256i bytes, char byte)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

TC_TARGET_AVX2 TC_INLINE chunk read_avx2(const char *bytes, tc_dialect dialect)
{
    const __m256i low = _mm256_loadu_si256((const void *)bytes);
    const __m256i high = _mm256_loadu_si256((const void *)(bytes + 32));
    const __m256i newlines[] = {equal_avx2(low, dialect.newline),
                                equal_avx2(high, dialect.newline)};
    const __m256i quotes[] = {equal_avx2(low, '"'), equal_avx2(high, '"')};
    return (chunk){top_bits_avx2(equal_avx2(low, dialect.separator) | newlines[0],
                                 equal_avx2(high, dialect.separator) | newlines[1]),
                   top_bits_avx2(newlines[0], newlines[1]), top_bits_avx2(quotes[0], quotes[1]),
                   top_bits_avx2(low, high),
                   !_mm256_movemask_epi8(low | high | quotes[0] | quotes[1])};
}

/* A carry-less product with all ones. */
TC_TARGET_AVX2 TC_INLINE uint64_t xor_avx2(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)bits), _mm_set1_epi8(-1), 0));
}

TC_TARGET_AVX2 TC_INLINE void write_avx2(uint64_t bits, uint32_t base, uint32_t *out)
{
    do {
        for (unsigned i = 0; i < MARKS_AT_ONCE; i++, bits &= bits - 1)
            *(volatile uint32_t *)out++ = base + (uint32_t)_tzcnt_u64(bits);
    } while (bits);
}

TC_TARGET_AVX2 static tc_csv_index index_avx2(tc_dialect dialect, const char *text, size_t begin,
                                              size_t end, uint32_t *marks, size_t wanted)
{
    return index_with(read_avx2, xor_avx2, write_avx2, dialect, text, begin, end, marks, wanted);
}

TC_TARGET_AVX512 TC_INLINE chunk read_avx512(const char *bytes, tc_dialect dialect)
{
    const __m512i all = _mm512_loadu_si512(bytes);
    const uint64_t newlines = _mm512_cmpeq_epi8_mask(all, _mm512_set1_epi8(dialect.newline));
    const uint64_t quotes = _mm512_cmpeq_epi8_mask(all, _mm512_set1_epi8('"'));
    const uint64_t non_ascii = _mm512_movepi8_mask(all);
    return (chunk){_mm512_cmpeq_epi8_mask(all, _mm512_set1_epi8(dialect.separator)) | newlines,
                   newlines, quotes, non_ascii, !(quotes | non_ascii)};
}

TC_TARGET_AVX512 TC_INLINE void write_avx512(uint64_t bits, uint32_t base, uint32_t *out)
{
    const __m512i places = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    const uint32_t *end = out + __builtin_popcountll(bits);
    __m512i packed = _mm512_mask_compress_epi8(places, bits, places);
    do {
        _mm512_storeu_si512(out,
                            _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed)),
                                             _mm512_set1_epi32((int)base)));
        packed = _mm512_alignr_epi32(packed, packed, 4);
    } while ((out += 16) < end);
}

TC_TARGET_AVX512 static tc_csv_index index_avx512(tc_dialect dialect, const char *text,
                                                  size_t begin, size_t end, uint32_t *marks,
                                                  size_t wanted)
{
    return index_with(read_avx512, xor_avx2, write_avx512, dialect, text, begin, end, marks,
                      wanted);
}
#endif

tc_csv_index tc_csv_index_text(tc_isa isa, tc_dialect dialect, const char *text, size_t begin,
                               size_t end, uint32_t *marks, size_t wanted)
{
#ifdef __x86_64__
    if (isa == TC_ISA_AVX512)
        return index_avx512(dialect, text, begin, end, marks, wanted);
    if (isa == TC_ISA_AVX2)
        return index_avx2(dialect, text, begin, end, marks, wanted);
#else
    (void)isa;
#endif
    return index_with(read_portable, xor_portable, write_portable, dialect, text, begin, end, marks,
                      wanted);
}
