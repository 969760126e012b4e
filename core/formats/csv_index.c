/* Each chunk of 64 bytes becomes bit masks. A running XOR of the quotes gives the bytes inside
 * them, as in Langdale and Lemire's "Parsing Gigabytes of JSON per Second"; chunks with a quote in
 * the middle of a plain cell are put right one quote at a time. */
#include "formats/csv_index.h"

#include "formats/swar.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef struct {
    uint64_t separators, newlines, quotes, non_ascii;
} chunk;

typedef struct {
    tc_dialect dialect;
    const char *text;
    uint64_t inside; /* all ones if the last chunk ended inside quotes */
    uint64_t closed; /* 1 if it ended with a closing quote */
    tc_csv_index index;
} indexer;

TC_INLINE uint64_t running_xor(uint64_t bits)
{
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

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
TC_INLINE uint64_t follow_quotes(indexer *self, size_t at, uint64_t quotes, uint64_t delimiters)
{
    const char *bytes = self->text + at;
    uint64_t inside = running_xor(quotes) ^ self->inside;
    const uint64_t may_open = (delimiters | (quotes & ~inside)) << 1 | self->closed |
                              tc_csv_is_delimiter(self->dialect, bytes[-1]);
    if (quotes & inside & ~may_open) {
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

typedef chunk (*chunk_reader)(const char *bytes, tc_dialect dialect);
/* May write up to 80 entries, of which those for the set bits count. */
typedef void (*mark_writer)(uint64_t bits, uint32_t base, uint32_t *out);

TC_INLINE tc_csv_index index_with(chunk_reader read, mark_writer write, tc_dialect dialect,
                                  const char *text, size_t begin, size_t end, uint32_t *marks,
                                  size_t wanted)
{
    indexer self = {.dialect = dialect, .text = text, .index.flaw = SIZE_MAX};
    uint64_t non_ascii = 0;
    for (size_t at = begin; at < end && self.index.count < wanted; at += 64) {
        chunk bits = read(text + at, dialect);
        uint64_t delimiters = bits.separators | bits.newlines;
        if (__builtin_expect(end - at < 64, 0)) {
            const uint64_t valid = (UINT64_C(1) << (end - at)) - 1;
            delimiters &= valid;
            bits.quotes &= valid;
            bits.non_ascii &= valid;
        }
        if (bits.quotes | self.inside | self.closed) {
            delimiters &= ~follow_quotes(&self, at, bits.quotes, delimiters);
            if (self.index.flaw != SIZE_MAX)
                wanted = 0;
        }
        non_ascii |= bits.non_ascii;
        write(delimiters, (uint32_t)at, marks + self.index.count);
        self.index.count += (size_t)__builtin_popcountll(delimiters);
        self.index.newlines += (size_t)__builtin_popcountll(delimiters & bits.newlines);
    }
    self.index.is_ascii = non_ascii == 0;
    return self.index;
}

/* The top bits of a word's bytes, side by side. */
TC_INLINE uint64_t top_bits(uint64_t word)
{
    return (word & TC_BYTES(0x80)) * UINT64_C(0x0002040810204081) >> 56;
}

TC_INLINE uint64_t equal_bits(uint64_t word, char byte)
{
    const uint64_t other = word ^ TC_BYTES((uint8_t)byte);
    return top_bits(~(((other & TC_BYTES(0x7f)) + TC_BYTES(0x7f)) | other));
}

TC_INLINE chunk read_portable(const char *bytes, tc_dialect dialect)
{
    chunk bits = {0};
    for (unsigned at = 0; at < 64; at += 8) {
        const uint64_t word = tc_load_word(bytes + at);
        bits.separators |= equal_bits(word, dialect.separator) << at;
        bits.newlines |= equal_bits(word, dialect.newline) << at;
        bits.quotes |= equal_bits(word, '"') << at;
        bits.non_ascii |= top_bits(word) << at;
    }
    return bits;
}

/* Eight at a time whatever their number, which spares most of the mispredicted branches. */
TC_INLINE void write_portable(uint64_t bits, uint32_t base, uint32_t *out)
{
    do {
        for (unsigned i = 0; i < 8; i++, bits &= bits - 1)
            *(volatile uint32_t *)out++ = /* volatile: packing them into a vector is slower */
                base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
    } while (bits);
}

#ifdef __x86_64__
TC_TARGET_AVX2 TC_INLINE uint64_t top_bits_avx2(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

TC_TARGET_AVX2 TC_INLINE uint64_t equal_bits_avx2(__m256i low, __m256i high, char byte)
{
    const __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits_avx2(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted));
}

TC_TARGET_AVX2 TC_INLINE chunk read_avx2(const char *bytes, tc_dialect dialect)
{
    const __m256i low = _mm256_loadu_si256((const void *)bytes);
    const __m256i high = _mm256_loadu_si256((const void *)(bytes + 32));
    return (chunk){equal_bits_avx2(low, high, dialect.separator),
                   equal_bits_avx2(low, high, dialect.newline), equal_bits_avx2(low, high, '"'),
                   top_bits_avx2(low, high)};
}

TC_TARGET_AVX2 static tc_csv_index index_avx2(tc_dialect dialect, const char *text, size_t begin,
                                              size_t end, uint32_t *marks, size_t wanted)
{
    return index_with(read_avx2, write_portable, dialect, text, begin, end, marks, wanted);
}

TC_TARGET_AVX512 TC_INLINE chunk read_avx512(const char *bytes, tc_dialect dialect)
{
    const __m512i all = _mm512_loadu_si512(bytes);
    return (chunk){_mm512_cmpeq_epi8_mask(all, _mm512_set1_epi8(dialect.separator)),
                   _mm512_cmpeq_epi8_mask(all, _mm512_set1_epi8(dialect.newline)),
                   _mm512_cmpeq_epi8_mask(all, _mm512_set1_epi8('"')), _mm512_movepi8_mask(all)};
}

TC_TARGET_AVX512 TC_INLINE void write_avx512(uint64_t bits, uint32_t base, uint32_t *out)
{
    __m512i offsets =
        _mm512_add_epi32(_mm512_set1_epi32((int)base),
                         _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    for (unsigned i = 0; i < 4; i++, bits >>= 16) {
        _mm512_storeu_si512(out, _mm512_mask_compress_epi32(offsets, (__mmask16)bits, offsets));
        out += __builtin_popcountll(bits & 0xffff);
        offsets = _mm512_add_epi32(offsets, _mm512_set1_epi32(16));
    }
}

TC_TARGET_AVX512 static tc_csv_index index_avx512(tc_dialect dialect, const char *text,
                                                  size_t begin, size_t end, uint32_t *marks,
                                                  size_t wanted)
{
    return index_with(read_avx512, write_avx512, dialect, text, begin, end, marks, wanted);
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
    return index_with(read_portable, write_portable, dialect, text, begin, end, marks, wanted);
}
