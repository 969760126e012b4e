/* A session's tables: the names that stand for files, and the tables that are open. */
#pragma once
#include "plan/bind.h"
#include "session/catalog/store.h"
#include "session/probe.h"

typedef struct tc_named_files tc_named_files;
typedef struct tc_open_table tc_open_table;

/* What a statement has made of the system tables and the session functions so far. It is not kept
 * in a binder, since some bind each row in an arena that they clear. */
typedef struct {
    tc_arena arena;
    struct tc_objects *objects;
    const struct tc_system_scan *scans;
    struct tc_session_closure *closures;
} tc_system_cache;

/* Start with the first three members. */
typedef struct {
    const tc_session_settings *settings;
    tc_context *context;
    tc_store store;
    tc_named_files *names;
    tc_open_table *open;
    tc_system_cache system;
    bool lists_columns; /* the catalog is binding views for their columns */
    bool types_changed; /* as tc_session_types_changed */
} tc_tables;

void tc_tables_release(tc_tables *tables);
/* The arena of `system`, which lasts until the statement ends. */
tc_arena *tc_tables_arena(tc_tables *tables);
/* The session that they are part of. */
tc_session *tc_tables_session(tc_tables *tables);

/* Opens tables when first asked for. They last until tc_tables_end_statement. */
tc_catalog tc_tables_catalog(tc_tables *tables);
/* Closes those that the next statement can open afresh. Standard input is not among them. */
void tc_tables_end_statement(tc_tables *tables);
/* Infers the final types of the statement's tables, which invalidates its plan. *any is whether
 * some were still guesses. Fails afterwards if a probe had pinned the guesses. */
TC_MUST_CHECK tc_status tc_tables_finalize_types(tc_tables *tables, bool *any, tc_error *err);

/* As tc_session_probe, within a statement. */
TC_MUST_CHECK tc_status tc_tables_probe(tc_tables *tables, const tc_table_probe *probe,
                                        tc_error *err);
/* Whether that may also add columns. */
bool tc_tables_may_lack_columns(const tc_tables *tables);

/* For the resolver. NULL if the name stands for no files; else *defined is how it was spelled. */
const tc_file_spec *tc_tables_find_files(const tc_tables *tables, const char *name,
                                         const char **defined);
void tc_tables_list_files(const tc_tables *tables, void (*offer)(void *to, const char *name),
                          void *to);
/* Copies both. The name must be new. */
TC_MUST_CHECK tc_status tc_tables_define(tc_tables *tables, const char *name,
                                         const tc_file_spec *spec, tc_error *err);
/* Defines the name if it is new. */
TC_MUST_CHECK tc_status tc_tables_add_pattern(tc_tables *tables, const char *name,
                                              const char *pattern, tc_error *err);
/* As tc_session_set_table. Such a name stands for files, but has no patterns. */
TC_MUST_CHECK tc_status tc_tables_set(tc_tables *tables, const char *name, tc_table *table,
                                      tc_error *err);
void tc_tables_drop(tc_tables *tables, const char *name);
void tc_tables_drop_all(tc_tables *tables);
