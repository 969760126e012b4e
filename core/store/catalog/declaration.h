/* Views and functions, which a database keeps as the text of their CREATE statements. */
#pragma once
#include <stddef.h>

/* The numbers are stored: append only. Readers pass over those they do not know. */
typedef enum {
    TC_DECLARED_VIEW = 1, /* shares its names with the tables */
    TC_DECLARED_FUNCTION,
} tc_declaration_kind;

typedef struct {
    tc_declaration_kind kind;
    const char *name;
    const char *sql;
    const void *message; /* the whole Declaration, with a view's bindings; NULL for a new one */
    size_t message_length;
} tc_declaration;
