/* Fills messages for one receiver on one thread, and sends each when credit allows. */
#pragma once
#include "net/row_codec.h"
#include "worker/crew.h"

typedef struct {
    tc_crew *crew;
    uint32_t receiver;
    size_t full_bytes;
    tc_text bytes;
    uint64_t rows;
} tc_packer;

/* `peers` send buffers, this one among them, share a small part of the budget. */
tc_packer tc_packer_make(tc_crew *crew, uint32_t receiver, size_t peers);
void tc_packer_release(tc_packer *packer);

/* These wait while the receiver is behind. */
TC_MUST_CHECK tc_status tc_packer_add_groups(tc_packer *packer, uint64_t position,
                                             const tc_groups *groups, tc_error *err);
TC_MUST_CHECK tc_status tc_packer_flush(tc_packer *packer, tc_error *err);

/* Streams all of `source` to the coordinator, with `rank` above its positions. */
TC_MUST_CHECK tc_status tc_packer_return_rows(tc_crew *crew, tc_source *source, uint32_t rank,
                                              tc_error *err);
