#include "formats/parquet/decode/pages.h"

#include <zlib.h>

/* A header has no stated length. It is short, unless its statistics hold long strings. */
#define USUAL_HEADER_BYTES 256
#define MOST_HEADER_BYTES ((size_t)16 << 20)

void tc_parquet_pages_start(tc_parquet_pages *pages, const tc_input *input,
                            const tc_parquet_chunk *chunk)
{
    pages->input = input;
    pages->codec = chunk->codec;
    pages->at = chunk->pages.offset;
    pages->wanted_end = pages->end = chunk->pages.offset + chunk->pages.length;
    pages->window_length = 0;
}

void tc_parquet_pages_release(tc_parquet_pages *pages)
{
    tc_free(pages->window);
    tc_free(pages->room.bytes);
}

/* Moves the window to `offset`, keeping what it has from there on. */
static tc_status slide(tc_parquet_pages *self, uint64_t offset, size_t length, tc_error *err)
{
    const uint64_t skipped = offset - self->window_offset;
    const size_t kept = skipped < self->window_length ? self->window_length - skipped : 0;
    uint8_t *window = self->window;
    if (!window || length > self->window_capacity) {
        const size_t capacity = length + length / 16;
        if (!(window = tc_alloc(self->decompressor->memory, capacity, 1, err)))
            return TC_ERR_MEMORY;
        self->window_capacity = capacity;
    }
    if (self->window && kept > 0)
        memmove(window, self->window + skipped, kept);
    if (window != self->window)
        tc_free(self->window);
    self->window = window;
    self->window_offset = offset;
    self->window_length = length;
    return tc_input_read(self->file, self->input, offset + kept, (char *)window + kept,
                         length - kept, err);
}

/* Gives at least `length` bytes, which lie within the chunk. */
static tc_status fetch(tc_parquet_pages *self, uint64_t offset, size_t length, tc_byte_range *out,
                       tc_error *err)
{
    if (self->window_length == 0 || offset < self->window_offset ||
        offset + length > self->window_offset + self->window_length) {
        const size_t ahead = TC_MAX(length + USUAL_HEADER_BYTES, self->step);
        const uint64_t end = TC_MAX(offset + length, TC_MIN(offset + ahead, self->wanted_end));
        TC_TRY(slide(self, offset, end - offset, err));
    }
    *out = (tc_byte_range){self->window + (offset - self->window_offset),
                           self->window + self->window_length};
    return TC_OK;
}

tc_status tc_parquet_pages_prefetch(tc_parquet_pages *pages, tc_error *err)
{
    tc_byte_range bytes;
    return pages->at < pages->end ? fetch(pages, pages->at, 1, &bytes, err) : TC_OK;
}

tc_status tc_parquet_pages_next(tc_parquet_pages *pages, tc_parquet_page_header *header,
                                tc_error *err)
{
    if (pages->at >= pages->end)
        return tc_parquet_fail_damaged("a column chunk ends before its last row", err);
    const size_t most = TC_MIN(pages->end - pages->at, MOST_HEADER_BYTES);
    for (size_t length = TC_MIN(USUAL_HEADER_BYTES, most);;) {
        tc_byte_range bytes;
        TC_TRY(fetch(pages, pages->at, length, &bytes, err));
        const size_t available = tc_range_length(bytes);
        if (tc_parquet_page_header_take(&bytes, header)) {
            pages->at += available - tc_range_length(bytes) + header->stored_bytes;
            return pages->at <= pages->end
                       ? TC_OK
                       : tc_parquet_fail_damaged("a page lies outside its column chunk", err);
        }
        if (available >= most)
            return tc_parquet_fail_damaged("the header of a page is malformed", err);
        length = TC_MIN(available * 2, most);
    }
}

tc_status tc_parquet_pages_load(tc_parquet_pages *pages, const tc_parquet_page_header *header,
                                tc_byte_range *levels, tc_byte_range *body, tc_error *err)
{
    const uint64_t level_bytes = (uint64_t)header->definition_bytes + header->repetition_bytes;
    TC_TRY(fetch(pages, pages->at - header->stored_bytes, header->stored_bytes, body, err));
    body->end = body->at + header->stored_bytes;
    if (header->has_checksum && crc32(0, body->at, header->stored_bytes) != header->checksum)
        return tc_parquet_fail_damaged("a page does not match its checksum", err);
    if (!tc_range_take(body, level_bytes, levels) || level_bytes > header->uncompressed_bytes)
        return tc_parquet_fail_damaged("the levels of a page are longer than the page", err);
    if (pages->codec == TC_PARQUET_UNCOMPRESSED || !header->is_compressed)
        return TC_OK;
    const size_t length = header->uncompressed_bytes - level_bytes;
    TC_TRY(
        tc_parquet_decompress(pages->decompressor, pages->codec, *body, length, &pages->room, err));
    *body = (tc_byte_range){pages->room.bytes, pages->room.bytes + length};
    return TC_OK;
}
