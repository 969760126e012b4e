/* A reducer's side of exec/chunks/chunk_run.h: the chunks that fragments keep for it, by key. */
#pragma once
#include "exec/chunks/chunk_run.h"
#include "exec/partition/grouper.h"
#include "exec/partition/partitions.h"
#include "exec/spill/byte_store.h"

/* How a reducer gets at the rows of chunks. */
typedef struct {
    tc_byte_store *store;
    /* Brings them into the store, and sets their `offset` and `is_here`. May reorder the list.
     * Thread-safe. */
    tc_status (*fetch)(void *self, tc_kept_chunk **chunks, size_t count, tc_error *err);
    void *self;
} tc_chunk_fetcher;

typedef struct tc_chunk_directory tc_chunk_directory;

/* For a table function call that can use chunks. Caller owns *out. */
TC_MUST_CHECK tc_status tc_chunk_directory_create(tc_context *context, const tc_plan *node,
                                                  tc_chunk_fetcher fetcher,
                                                  tc_chunk_directory **out, tc_error *err);
/* Accepts NULL. */
void tc_chunk_directory_destroy(tc_chunk_directory *directory);

/* Takes note of a group's `chunk_run`, which is not trusted. Thread-safe. */
TC_MUST_CHECK tc_status tc_chunk_directory_add(tc_chunk_directory *directory, const tc_groups *run,
                                               uint8_t holder, bool is_here, tc_error *err);

/* Replaces the partitions of the loose rows by whole ones, which own them. On failure destroys
 * them. The directory must outlive the result. */
TC_MUST_CHECK tc_status tc_chunk_directory_complete(tc_chunk_directory *directory,
                                                    tc_partitions **partitions, tc_error *err);
