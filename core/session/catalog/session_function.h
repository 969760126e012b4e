/* Functions that need the session or the catalog, such as current_user and pg_table_size. With
 * constant arguments they are computed while the statement is bound. Otherwise they run for each
 * row, in this process and never on workers. */
#pragma once
#include "session/catalog/objects.h"

/* A statement makes one call at a time, from any of its threads. */
typedef struct {
    tc_session *session;
    const tc_objects *objects; /* NULL without TC_READS_OBJECTS */
    int variant;               /* the function's */
    const tc_value *arguments;
    size_t count;
    tc_arena *scratch; /* lasts for this call */
    tc_buffer *result; /* receives it as SQL spells it */
    bool is_null;      /* set this instead for NULL */
} tc_session_call;

enum {
    TC_READS_OBJECTS = 1,
    TC_TAKES_NULLS = 2, /* else a NULL argument makes the result NULL */
    /* It is called only when the statement runs, and only for the rows that reach it. */
    TC_HAS_EFFECT = 4,
    TC_NEEDS_NO_PARENTHESES = 8, /* where no column has its name */
};

typedef struct {
    const char *name;
    const char *result; /* a type, as in a system table */
    /* As in "oid, bool?". A ? marks those that may be left out, and "any" is not converted. */
    const char *parameters;
    tc_status (*compute)(tc_session_call *call, tc_error *err);
    unsigned flags;
    int variant; /* tells apart the functions that share `compute` */
} tc_session_function;

/* The families, each ending with an entry that has no name. session_function.c lists them. */
extern const tc_session_function tc_reference_functions[], tc_definition_functions[],
    tc_session_functions[], tc_role_functions[], tc_activity_functions[];

/* A text argument with a NUL at its end. NULL on failure. */
const char *tc_session_call_text(const tc_session_call *call, size_t index, tc_error *err);
/* Gives the text as the result, or with a NULL text NULL. Returns TC_OK. */
tc_status tc_session_call_return(tc_session_call *call, const char *text);

void tc_session_function_list_names(void (*offer)(void *self, const char *name), void *self);

/* These implement the members of tc_catalog. */
bool tc_has_session_function(const char *name, bool has_parentheses);
const tc_expr *tc_call_session_function(void *tables, tc_binder *binder, const tc_syntax *at,
                                        const char *name, const tc_expr *const *arguments,
                                        size_t count);
