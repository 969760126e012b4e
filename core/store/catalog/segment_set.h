/* The live segments of one version of a table, by first-level partition. Immutable, and shared by
 * threads. Nothing is read or decoded before it is asked for, and what is handed out lasts as long
 * as the set. NULL is the empty set. */
#pragma once
#include "base/context.h"
#include "store/catalog/partition.h"

typedef struct tc_segment_set tc_segment_set;

typedef struct {
    const tc_table_partition *const *partitions; /* rising, and NULL last */
    size_t count;
    uint64_t rows, bytes, pages, segments; /* of them all */
} tc_partition_list;

TC_MUST_CHECK tc_status tc_segment_set_partitions(const tc_segment_set *set,
                                                  const tc_partition_list **out, tc_error *err);
/* The index of the first partition that is not below `id`. */
size_t tc_partition_list_find(const tc_partition_list *list, tc_partition_id id);

/* The rest makes sets. Caller owns *out; the given sets stay as they are. */

/* The segments in a manifest. `earlier` may be NULL, or a set of the same table: the partitions
 * that it has decoded are then not decoded again. Takes a reference to the manifest. */
TC_MUST_CHECK tc_status tc_segment_set_open(const tc_shared_definition *shared,
                                            const tc_manifest *manifest,
                                            const tc_segment_set *earlier,
                                            const tc_segment_set **out, tc_error *err);
/* After a SegmentDelta message of that generation. */
TC_MUST_CHECK tc_status tc_segment_set_change(const tc_segment_set *set,
                                              const tc_shared_definition *shared,
                                              int64_t generation, const void *delta, size_t length,
                                              const tc_segment_set **out, tc_error *err);
/* Without the partitions below `first_kept`. */
TC_MUST_CHECK tc_status tc_segment_set_drop_range(const tc_segment_set *set, int64_t first_kept,
                                                  const tc_segment_set **out, tc_error *err);
/* With its entries decoded for another definition of the table. */
TC_MUST_CHECK tc_status tc_segment_set_redefine(const tc_segment_set *set,
                                                const tc_shared_definition *shared,
                                                const tc_segment_set **out, tc_error *err);

/* Works the set out now, as a commit must before it makes the last change lasting. *is_possible is
 * false if that change removed a segment which was not there. */
TC_MUST_CHECK tc_status tc_segment_set_validate(const tc_segment_set *set, bool *is_possible,
                                                tc_error *err);

/* Both accept NULL. */
const tc_segment_set *tc_segment_set_retain(const tc_segment_set *set);
void tc_segment_set_release(const tc_segment_set *set);

/* The manifest from which the set descends; NULL if there is none. */
const tc_manifest *tc_segment_set_manifest(const tc_segment_set *set);
/* Whether it is not just what its manifest lists. */
bool tc_segment_set_has_changed(const tc_segment_set *set);
/* Fills the empty file with the set's manifest, without syncing it. Sets the size and the checksum
 * in *name. */
TC_MUST_CHECK tc_status tc_segment_set_write(const tc_segment_set *set, const tc_context *context,
                                             const tc_file *file, tc_manifest_name *name,
                                             tc_error *err);
