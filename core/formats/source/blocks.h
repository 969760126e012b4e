/* Divides the rows of some CSV or JSON files into blocks of whole records, for any number of
 * threads. formats/source/blocks.c tells how. */
#pragma once
#include "formats/source/input.h"

typedef struct {
    const tc_input *inputs; /* those that need staging are staged when the blocks are opened */
    size_t input_count;
    const tc_read_options *options;
    tc_split split;
    size_t block_bytes; /* below TC_MAX_RECORD_BYTES */
    /* If not 0: only this many blocks, spread from the first byte to the last. */
    uint32_t sample_blocks;
    bool is_rough; /* sampled blocks are assumed to start outside quotes: rows may be wrong */
} tc_text_block_plan;

typedef struct tc_text_blocks tc_text_blocks;

/* The block size for reading everything. */
size_t tc_text_block_bytes(const tc_context *context);

/* Caller owns *out. What the plan points to must outlive it. */
TC_MUST_CHECK tc_status tc_text_blocks_open(tc_context *context, const tc_text_block_plan *plan,
                                            tc_text_blocks **out, tc_error *err);
/* Accepts NULL. */
void tc_text_blocks_destroy(tc_text_blocks *blocks);
uint64_t tc_text_blocks_count(const tc_text_blocks *blocks);
uint64_t tc_text_blocks_bytes(const tc_text_blocks *blocks);

/* One thread's block. Start with tc_text_block_init. */
typedef struct {
    const tc_input *input; /* NULL after the last block */
    uint64_t position;
    size_t claimed; /* its part of tc_text_blocks_bytes */
    /* The records are text[begin, end), which follows a newline and ends with one. The last may be
     * cut off inside quotes, or beyond TC_MAX_RECORD_BYTES. */
    char *text;
    size_t begin, end;
    uint64_t offset; /* in the input, of text[1] */
    size_t capacity;
    tc_input_reader reader;
} tc_text_block;

void tc_text_block_init(tc_text_block *block, const tc_context *context);
void tc_text_block_release(tc_text_block *block);
/* Replaces *block with the next one. Thread-safe. */
TC_MUST_CHECK tc_status tc_text_blocks_next(tc_text_blocks *blocks, tc_text_block *block,
                                            tc_error *err);
/* As tc_input_place, for text[at]. */
void tc_text_block_place(tc_text_block *block, size_t at, const char *column, tc_error *err);
