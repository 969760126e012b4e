/* The streams, transforms, continuous views and output functions of a database, decoded. Snapshots
 * share one set until any DDL, so what is cached in its definitions never outlives a table's
 * columns, a plain view or a function that it was bound with. */
#pragma once
#include "store/catalog/version.h"
#include "stream/definition.h"

#define TC_MAX_LIVE_DEFINITIONS 1000

typedef struct {
    tc_references references;
    uint64_t schema;    /* as in tc_version */
    int64_t generation; /* of the version that it was made from */
    size_t count;
    tc_live_definition *items[]; /* each after all that feed it */
} tc_definition_set;

/* Caller releases *out. */
TC_MUST_CHECK tc_status tc_definition_set_create(tc_memory *memory, const tc_version *version,
                                                 tc_definition_set **out, tc_error *err);
tc_definition_set *tc_definition_set_retain(tc_definition_set *set);
/* Accepts NULL. */
void tc_definition_set_release(tc_definition_set *set);

/* These give NULL if there is none. */
tc_live_definition *tc_find_definition(const tc_definition_set *set, const char *name);
tc_live_definition *tc_find_output_function(const tc_definition_set *set, const char *name);
/* The first active definition whose source has this name. */
tc_live_definition *tc_find_reader(const tc_definition_set *set, const char *name);

/* Whether any definition, even a paused one, has this source. */
bool tc_is_source(const tc_definition_set *set, const char *name);
