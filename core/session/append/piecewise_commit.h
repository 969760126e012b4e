/* COPY into a stream, which unlike any other statement commits piece by piece. */
#pragma once
#include "session/catalog/store.h"

/* The size at which a piece is committed. */
size_t tc_commit_piece_bytes(const tc_context *context);

/* Commits the rows of a source, which stays the caller's, in order and in one or more pieces. Each
 * is durable and visible once it is added to *committed. */
TC_MUST_CHECK tc_status tc_commit_piecewise(tc_store *store, const char *stream, tc_source *source,
                                            uint64_t *committed, tc_error *err);
