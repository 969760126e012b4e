/* A version: the whole state of a database after some commit. It changes only by applying records
 * of the WAL to a copy, so every process that reads the WAL has the same versions, and recovery has
 * no rules of its own. Immutable once it is shared, and then thread-safe. */
#pragma once
#include "store/catalog/declaration.h"
#include "store/catalog/garbage.h"
#include "store/catalog/table_version.h"

/* A stream, transform, continuous view or output function. core/stream decodes the message. */
typedef struct {
    const char *name;
    bool is_function; /* an output function, which has a namespace of its own */
    bool is_active;
    ProtobufCBinaryData message; /* a StreamDefinition */
} tc_stream_entry;

/* A declaration or a stream entry, which versions share. */
typedef struct {
    tc_references references;
    bool is_declaration;
    tc_declaration declaration;
    tc_stream_entry stream; /* a declaration has its name and its Declaration message here too */
    char bytes[];
} tc_named_object;

typedef struct {
    tc_references references;
    tc_memory *memory;
    int64_t generation;
    /* Two versions have the same stamp only if they have the same definitions of tables and
     * streams, and the same declarations. */
    uint64_t schema;
    const tc_table_version **tables; /* in byte order of the names; tables of states last */
    size_t table_count, table_capacity;
    const tc_named_object **objects; /* declarations first; each kind in byte order of the names */
    size_t object_count, object_capacity, declaration_count;
    const tc_garbage *garbage;

    int64_t checkpoint;  /* the generation with which its log begins */
    uint64_t position;   /* in the log, for tc_wal_sync */
    uint64_t dead_bytes; /* about how much of that log a checkpoint would save */
    bool is_imported;    /* from a database of format version 1 */
    bool is_overlay;     /* it shows a transaction, so no commit has its generation */
} tc_version;

/* These give NULL if there is none. A name matches in any letter case, and never finds a table of
 * states. */
const tc_table_version *tc_version_table(const tc_version *version, uint64_t id);
const tc_table_version *tc_version_find_table(const tc_version *version, const char *name);
const tc_declaration *tc_version_declaration(const tc_version *version, size_t index);
const tc_declaration *tc_version_find_declaration(const tc_version *version,
                                                  tc_declaration_kind kind, const char *name);
const tc_stream_entry *tc_version_stream(const tc_version *version, size_t index);

/* Both make one that is not shared yet. Caller owns *out. */
TC_MUST_CHECK tc_status tc_version_create(tc_memory *memory, tc_version **out, tc_error *err);
TC_MUST_CHECK tc_status tc_version_copy(const tc_version *version, tc_version **out, tc_error *err);
const tc_version *tc_version_retain(const tc_version *version);
/* Accepts NULL. */
void tc_version_release(const tc_version *version);

/* The rest changes a version that is not shared yet. Each keeps the lists in order and renews the
 * stamp. The two that add take ownership, also on failure. */
TC_MUST_CHECK tc_status tc_version_add_table(tc_version *version, const tc_table_version *table,
                                             tc_error *err);
void tc_version_remove_table(tc_version *version, const tc_table_version *table);
TC_MUST_CHECK tc_status tc_version_add_object(tc_version *version, const tc_named_object *object,
                                              tc_error *err);
void tc_version_remove_object(tc_version *version, const tc_named_object *object);

/* Gives the version a copy of the table that it alone has, unless it has that already. *out is NULL
 * if there is no such table. */
TC_MUST_CHECK tc_status tc_version_own_table(tc_version *version, uint64_t id,
                                             tc_table_version **out, tc_error *err);
