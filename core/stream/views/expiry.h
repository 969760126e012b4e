/* Decides when the steps that have left sliding windows, and the groups whose ttl has passed, are
 * dropped. Readers filter those out anyway, so this only frees their room and tells the output
 * streams. A view whose expiry fails gives a notice, and is tried again later. */
#pragma once
#include "stream/streams.h"

typedef enum {
    TC_EXPIRE_WINDOWS, /* quick, unless output streams are read */
    TC_EXPIRE_TTL,     /* may rewrite whole views */
} tc_expiry_kind;

/* For a server's maintenance, to call several times a second. */
TC_MUST_CHECK tc_status tc_views_expire(tc_streams *streams, const tc_context *context,
                                        tc_expiry_kind kind, tc_error *err);

/* For a writer without a server, before it commits these rows and the transaction, which may be
 * NULL. It slides all windows, but looks at the ttl only of the views that the rows reach. The time
 * that this takes is added to the context's deadline. */
TC_MUST_CHECK tc_status tc_views_expire_before(tc_streams *streams, tc_context *context,
                                               const tc_insertion *insertions, size_t count,
                                               const tc_write_txn *txn, tc_error *err);
