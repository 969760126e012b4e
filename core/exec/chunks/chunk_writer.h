/* A fragment's side of exec/chunks/chunk_run.h: chooses the groups that are worth keeping, and cuts
 * them into chunks. */
#pragma once
#include "exec/partition/grouper.h"
#include "exec/spill/byte_store.h"

/* Where one reducer's groups go. */
typedef struct {
    /* Asks for some of the memory that the reducer grants this fragment's statistics. */
    bool (*reserve)(void *self, size_t bytes);
    /* Takes loose groups, or one group with its `chunk_run`. */
    tc_status (*take)(void *self, const tc_groups *groups, tc_error *err);
    void *self;
} tc_chunk_sink;

typedef struct tc_chunk_writer tc_chunk_writer;

/* Whether fragments may keep chunks for this node, in this context. */
bool tc_chunks_may_be_kept(const tc_context *context, const tc_plan *node);

/* For such a node, and a lane for each of the context's threads. Caller owns *out. */
TC_MUST_CHECK tc_status tc_chunk_writer_create(tc_context *context, const tc_plan *node,
                                               tc_byte_store *store, tc_chunk_writer **out,
                                               tc_error *err);
/* Accepts NULL. */
void tc_chunk_writer_destroy(tc_chunk_writer *writer);

/* Passes on every row, loose or as a chunk. Some row of each key is always loose, so that the
 * reducer's gather knows all partitions. */
TC_MUST_CHECK tc_status tc_chunk_writer_add(tc_chunk_writer *writer, unsigned lane,
                                            const tc_groups *groups, const tc_chunk_sink *sink,
                                            tc_error *err);
