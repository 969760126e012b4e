/* The points of one message, as columns of their tables. It holds each point against the tables of
 * the statement's snapshot, and notes the tables and columns that these lack. Single-threaded. */
#pragma once
#include "formats/point.h"
#include "session/catalog/tables.h"

typedef enum {
    TC_POINT_FIELD,
    TC_POINT_TAG, /* in the table's key */
    TC_POINT_TIME,
} tc_point_role;

typedef struct {
    const char *name;
    tc_string spelling; /* the same */
    uint32_t hash;      /* of the name in any case */
    tc_point_role role;
    tc_type_modifier modifier;
    bool has_default, is_required;
    uint64_t placing; /* the last that used it */
    tc_vector cells;  /* with NULL flags; NULL where a point lacks it */
} tc_point_column;

typedef struct {
    const char *name;
    tc_string spelling;
    uint32_t hash;
    const tc_table_version *stored; /* NULL for a new table */
    tc_point_column *columns;       /* those of the stored table come first */
    size_t count, capacity;
    uint32_t time; /* the column */
    size_t rows, row_capacity;
} tc_point_table;

typedef struct {
    tc_point_table *tables;
    size_t count, capacity;

    const tc_tables *catalog;
    const tc_version *version;
    tc_type time_type;
    const tc_buffer *frozen;
    tc_arena arena;
    size_t new_count, cells;
    /* Where the last point went. */
    tc_point_table *table; /* NULL if it was refused */
    uint32_t *places;      /* the column of each of its cells */
    size_t place_capacity;
    uint64_t placing; /* counts how often those were looked up */
} tc_point_tables;

/* New tables get `time_type`. `frozen` has the ids of tables that cannot gain columns, and is
 * borrowed. The stored tables stay valid until the release, also without the snapshot. */
void tc_point_tables_init(tc_point_tables *points, const tc_tables *catalog, tc_type time_type,
                          const tc_buffer *frozen);
void tc_point_tables_release(tc_point_tables *points);

/* Its long strings stay borrowed. TC_ERR_DATA refuses the point, and leaves no trace of it. */
TC_MUST_CHECK tc_status tc_point_tables_add(tc_point_tables *points, const tc_agent_point *point,
                                            tc_error *err);

/* After the last point: leaves only the tables that have rows. */
void tc_point_tables_finish(tc_point_tables *points);

/* Whether it is new, or has new columns. */
bool tc_point_table_must_grow(const tc_point_table *table);
bool tc_point_tables_must_grow(const tc_point_tables *points);
