/* What a spool's writing and reading sides share.
 *
 * A spilled batch is a 32-bit end offset for each column, then the encoded vectors, so that a
 * reader can fetch only the columns it needs. */
#pragma once
#include <pthread.h>

#include "exec/spill/spool_move.h"

typedef struct {
    uint64_t position;
    uint64_t first;     /* until sealed, the number of rows appended before */
    tc_vector *columns; /* NULL if spilled */
    uint64_t offset;    /* in the file */
    size_t rows;
} tc_spool_batch;

struct tc_spool {
    tc_context *context;
    const tc_schema *schema;
    size_t batch_bytes;

    pthread_mutex_t lock; /* guards the rest until sealed */
    tc_spool_batch *batches;
    size_t count, capacity;
    uint64_t rows;
    tc_arena arena;
    tc_file file;
    uint64_t file_bytes;
    bool has_views;
};
