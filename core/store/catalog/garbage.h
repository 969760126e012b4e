/* The segments that commits have dropped, and that garbage collection has not deleted yet.
 * Immutable, and shared by versions. NULL is the empty list. */
#pragma once
#include "store/catalog/segment_set.h"

/* What one commit dropped from one table. */
typedef struct {
    int64_t died; /* the commit's generation */
    uint64_t table;
    /* Either an encoded Garbage or SegmentDelta message that lists the segments, */
    const ProtobufCMessageDescriptor *descriptor;
    const char *message;
    size_t length;
    /* or the table's segments before the commit, of which all went or those below a partition. */
    const tc_segment_set *segments;
    bool is_range;
    int64_t first_kept;
} tc_dropped;

typedef struct tc_garbage tc_garbage;

/* Both replace *garbage, whose owner the caller is. A failure leaves it as it was. */
TC_MUST_CHECK tc_status tc_garbage_add(const tc_garbage **garbage, tc_memory *memory,
                                       tc_dropped dropped, tc_error *err);
TC_MUST_CHECK tc_status tc_garbage_forget(const tc_garbage **garbage, tc_memory *memory,
                                          int64_t through, tc_error *err);

const tc_garbage *tc_garbage_retain(const tc_garbage *garbage);
void tc_garbage_release(const tc_garbage *garbage);

/* The oldest first; NULL past the last. */
const tc_dropped *tc_garbage_at(const tc_garbage *garbage, size_t index);

/* Lists the segments, in `arena`. This may read a manifest. */
TC_MUST_CHECK tc_status tc_dropped_list(const tc_dropped *dropped, tc_arena *arena,
                                        Tercet__Garbage *out, tc_error *err);

/* Without its partition. */
Tercet__Extent tc_extent_of(const tc_segment_entry *segment);
