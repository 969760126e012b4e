/* The syntax tree: statements as they were written, allocated in an arena. Positions are as in
 * tc_error. The parser does not bound the tree's depth, so whoever walks it must. */
#pragma once
#include <string.h>

#include "base/error.h"

typedef struct tc_syntax tc_syntax;
typedef struct tc_query_syntax tc_query_syntax;
typedef struct tc_window_syntax tc_window_syntax;

typedef struct {
    tc_syntax *first, *last;
    size_t count;
} tc_syntax_list;

/* The comments give `text`, then the operands. */
typedef enum {
    TC_SYNTAX_NULL,
    TC_SYNTAX_NUMBER,      /* the digits */
    TC_SYNTAX_STRING,      /* the content */
    TC_SYNTAX_PARAMETER,   /* see `parameter` */
    TC_SYNTAX_NAME,        /* a column or a table, maybe with a qualifier */
    TC_SYNTAX_STAR,        /* maybe with a qualifier; the NAMEs that it excludes */
    TC_SYNTAX_CAST,        /* the type; the value. Typed literals are casts of strings */
    TC_SYNTAX_OPERATOR,    /* its name in the registry of functions; the operands */
    TC_SYNTAX_CALL,        /* the function; the arguments, bare or each in an ARGUMENT */
    TC_SYNTAX_ARGUMENT,    /* the parameter or NULL; the value */
    TC_SYNTAX_AND,         /* two or more conditions */
    TC_SYNTAX_OR,          /* two or more conditions */
    TC_SYNTAX_CASE,        /* pairs of a condition and a result, then the ELSE */
    TC_SYNTAX_SIMPLE_CASE, /* a value, pairs of a match and a result, then the ELSE */
    TC_SYNTAX_IN,          /* a value, then the list */
    TC_SYNTAX_IN_QUERY,    /* the comparison of ANY, which for IN is =; a value, then a QUERY */
    TC_SYNTAX_EXISTS,      /* a QUERY */
    TC_SYNTAX_JOIN,        /* a relation, then any condition, or the NAMEs of USING in a ROW */
    TC_SYNTAX_BETWEEN,     /* a value, the low end, the high end */
    TC_SYNTAX_QUERY,       /* see `query` */
    TC_SYNTAX_TABLE,       /* TABLE(...): the relation */
    TC_SYNTAX_ALIAS,       /* the new name; what it names, then any new names of its columns */
    TC_SYNTAX_SORT_KEY,    /* the value */
    TC_SYNTAX_ROW,         /* "USING" or NULL; the values */
    TC_SYNTAX_COLUMN,      /* a declared column's name; its type as a NAME. See `column` */
    TC_SYNTAX_CLAUSE,      /* of CREATE TABLE: its first words; its columns in a ROW and a value, or
                              SORT_KEYs */
    TC_SYNTAX_ROLLUP,      /* expressions and ROWs, as has the next */
    TC_SYNTAX_CUBE,
    TC_SYNTAX_GROUPING_SETS, /* any items of a GROUP BY */
    TC_SYNTAX_FIELD,         /* of a record: its name; a NAME whose text is "record.field" */
    TC_SYNTAX_WINDOW,        /* see `window` */
    TC_SYNTAX_DEFAULT,       /* the word, as a value of VALUES or of SET */
    TC_SYNTAX_KEY,           /* the constraint's name or NULL; its columns as NAMEs or SORT_KEYs */
    TC_SYNTAX_ALTERATION,    /* see tc_alteration_kind */
    TC_SYNTAX_ON_CONFLICT,   /* the ARGUMENTs of DO UPDATE SET; none for DO NOTHING */
} tc_syntax_kind;

/* An action of ALTER TABLE. The comments give `text`, then the operands. */
typedef enum {
    TC_ALTER_ADD_COLUMN,    /* the column; its COLUMN, then the KEYs that it declares */
    TC_ALTER_DROP_COLUMN,   /* the column */
    TC_ALTER_RENAME_COLUMN, /* the column; the new NAME */
    TC_ALTER_RENAME_TABLE,  /* the new NAME */
    TC_ALTER_ADD_KEY,       /* a KEY */
    TC_ALTER_DROP_KEY,      /* the constraint */
    TC_ALTER_SET,           /* ARGUMENTs */
    TC_ALTER_RESET,         /* NAMEs */
} tc_alteration_kind;

typedef struct {
    tc_alteration_kind kind;
    bool is_conditional, cascades;
} tc_alteration_syntax;

typedef enum {
    TC_NULLS_UNTREATED,
    TC_RESPECT_NULLS,
    TC_IGNORE_NULLS,
} tc_null_treatment;

typedef enum {
    TC_NULLS_DEFAULT,
    TC_NULLS_FIRST,
    TC_NULLS_LAST,
} tc_nulls_order;

/* The sides of a join whose rows stay even without a match. */
typedef enum {
    TC_KEEPS_NEITHER,
    TC_KEEPS_LEFT,
    TC_KEEPS_RIGHT,
    TC_KEEPS_BOTH,
} tc_join_side;

typedef struct {
    tc_join_side keeps;
    bool is_natural, is_lateral, follows_comma;
    bool is_asof; /* its TOLERANCE, if it has one, follows the condition */
} tc_join_syntax;

struct tc_syntax {
    tc_syntax_kind kind;
    int32_t position;
    const char *text;
    tc_syntax_list operands;
    tc_syntax *next; /* in the one list that holds it */
    union {
        const char *qualifier;    /* NAME, STAR */
        tc_query_syntax *query;   /* QUERY */
        tc_window_syntax *window; /* WINDOW */
        size_t parameter;         /* 0 for $1 */
        bool is_tried;            /* CAST: it is a try_cast */
        struct {
            const tc_syntax *partition_by; /* the first of a list of NAMEs */
            const tc_syntax *order_by;     /* a SORT_KEY */
        } argument;
        struct {
            bool is_distinct;
            bool is_ordered_set; /* its last operand is the SORT_KEY of WITHIN GROUP */
            tc_null_treatment nulls;
            const tc_syntax *filter;
            const tc_syntax *over; /* a WINDOW, or the NAME of one; else NULL */
        } call;
        struct {
            bool descending;
            tc_nulls_order nulls;
        } sort;
        struct {
            bool is_not_null;
            const tc_syntax *default_value; /* may be NULL */
            const char *default_sql;        /* its text */
        } column;
        struct {
            bool is_primary, nulls_not_distinct;
        } key;
        struct {
            const tc_syntax *target; /* a KEY with either a name or columns; may be NULL */
            const tc_syntax *where;
        } conflict;
        tc_alteration_syntax alteration;
        tc_join_syntax join;
        bool is_recursive; /* an ALIAS in a WITH */
    };
};

static inline bool tc_syntax_is_operator(const tc_syntax *node, const char *name)
{
    return node->kind == TC_SYNTAX_OPERATOR && strcmp(node->text, name) == 0;
}

/* One end of a frame. All zero is CURRENT ROW. */
typedef struct {
    int direction;           /* -1 for PRECEDING, 1 for FOLLOWING */
    const tc_syntax *offset; /* NULL for UNBOUNDED */
    int32_t position;
} tc_bound_syntax;

typedef enum {
    TC_EXCLUDES_NO_OTHERS,
    TC_EXCLUDES_CURRENT_ROW,
    TC_EXCLUDES_GROUP,
    TC_EXCLUDES_TIES,
} tc_exclusion_syntax;

typedef struct {
    const char *unit; /* ROWS, RANGE or GROUPS as written; NULL without a frame */
    tc_bound_syntax start, end;
    tc_exclusion_syntax exclusion;
} tc_frame_syntax;

struct tc_window_syntax {
    const tc_syntax *base; /* the NAME of a window that it adds to; may be NULL */
    tc_syntax_list partition_by, order_by;
    tc_frame_syntax frame;
};

typedef enum {
    TC_QUERY_SELECT, /* `items` are expressions, STARs and ALIASes */
    TC_QUERY_VALUES, /* `items` are ROWs */
    TC_QUERY_UNION,  /* any set operation: `items` are QUERYs; just one for parentheses */
} tc_query_kind;

typedef enum {
    TC_SET_UNION,
    TC_SET_INTERSECT, /* of two queries, as is the next */
    TC_SET_EXCEPT,
} tc_set_operation;

struct tc_query_syntax {
    tc_query_kind kind;
    tc_syntax_list with; /* ALIASes of QUERYs */
    tc_syntax_list items;
    /* A relation: a NAME, STRING, CALL, QUERY or TABLE, maybe in an ALIAS. JOINs may follow it. */
    const tc_syntax *from;
    const tc_syntax *where;
    tc_syntax_list group_by; /* expressions, ROWs, ROLLUPs, CUBEs, GROUPING_SETS; a STAR for ALL */
    const tc_syntax *having;
    tc_syntax_list windows; /* ALIASes of WINDOWs */
    const tc_syntax *qualify;
    bool is_distinct;
    tc_syntax_list distinct_on;
    tc_syntax_list order_by;
    const tc_syntax *limit, *offset;
    tc_set_operation set_operation;
    bool is_distinct_set; /* that operation has no ALL */
};

typedef enum {
    TC_STATEMENT_QUERY,
    TC_STATEMENT_EXPLAIN,
    TC_STATEMENT_EXPLAIN_ANALYZE,
    TC_STATEMENT_DESCRIBE,
    TC_STATEMENT_CREATE_EXTERNAL_TABLE,
    TC_STATEMENT_DROP_TABLE,
    TC_STATEMENT_SHOW_TABLES,
    TC_STATEMENT_SET_TIME_ZONE,
    TC_STATEMENT_SET,     /* also RESET; `source` is NULL for the default */
    TC_STATEMENT_COPY_IN, /* FROM STDIN; `files` has only options, as in the next */
    TC_STATEMENT_COPY_OUT,
    /* From here to DISCARD, `subject` is a NAME with the words that follow, one space apart. */
    TC_STATEMENT_BEGIN,
    TC_STATEMENT_COMMIT,
    TC_STATEMENT_ROLLBACK,
    TC_STATEMENT_SET_TRANSACTION,
    TC_STATEMENT_SET_TRANSACTIONS, /* SET SESSION CHARACTERISTICS */
    TC_STATEMENT_SHOW,
    TC_STATEMENT_DISCARD,
    TC_STATEMENT_DEALLOCATE, /* `subject` is NULL for ALL, as in the next two */
    TC_STATEMENT_CLOSE,
    TC_STATEMENT_UNLISTEN,
    TC_STATEMENT_PREPARE, /* `columns` are the types as NAMEs, and `sql` is what it prepares */
    TC_STATEMENT_EXECUTE, /* `clauses` are the arguments */
    /* From here to ALTER_USER, `clauses` are the other words: NAMEs, literals, and a STAR for ALL
     */
    TC_STATEMENT_DECLARE,
    TC_STATEMENT_FETCH,
    TC_STATEMENT_MOVE,
    TC_STATEMENT_CREATE_USER,
    TC_STATEMENT_CREATE_ROLE,
    TC_STATEMENT_ALTER_USER,
    TC_STATEMENT_DROP_USER, /* more users may follow `subject` in its list, as in the next two */
    TC_STATEMENT_GRANT,     /* `columns` are the roles, as in the next */
    TC_STATEMENT_REVOKE,
    TC_STATEMENT_CREATE_TABLE,
    TC_STATEMENT_INSERT,
    TC_STATEMENT_COPY_FROM,
    TC_STATEMENT_COPY_TO,
    TC_STATEMENT_DROP_PARTITIONS,
    TC_STATEMENT_OPTIMIZE_TABLE,
    TC_STATEMENT_CHECK_TABLE,
    /* `source` is its query, in an ALIAS, and `clauses` its options as ARGUMENTs */
    TC_STATEMENT_CREATE_VIEW,
    /* `source` is its type as a NAME, and `clauses` the NAMEs and the STRING that follow */
    TC_STATEMENT_CREATE_FUNCTION,
    TC_STATEMENT_DROP_VIEW,
    TC_STATEMENT_DROP_FUNCTION,
    TC_STATEMENT_CREATE_STREAM,
    TC_STATEMENT_DROP_STREAM,
    TC_STATEMENT_ACTIVATE,
    TC_STATEMENT_DEACTIVATE,
    TC_STATEMENT_SET_TTL, /* `source` is the interval, which the column follows */
    TC_STATEMENT_TRUNCATE_VIEW,
    TC_STATEMENT_UPDATE,
    TC_STATEMENT_DELETE,
    TC_STATEMENT_TRUNCATE,  /* more tables may follow `subject` in its list */
    TC_STATEMENT_SAVEPOINT, /* `subject` is its NAME, as in the next two */
    TC_STATEMENT_RELEASE,
    TC_STATEMENT_ROLLBACK_TO,
    TC_STATEMENT_ALTER_TABLE, /* `clauses` are ALTERATIONs */
    TC_STATEMENT_SHOW_CREATE_TABLE,
    TC_STATEMENT_CREATE_INDEX, /* `columns` are SORT_KEYs; a unique one has a KEY in `keys` */
    TC_STATEMENT_BACKUP,       /* `files` has the target; there is no subject */
} tc_statement_kind;

typedef struct tc_statement tc_statement;
struct tc_statement {
    tc_statement_kind kind;
    const tc_syntax *subject; /* a relation, a table's NAME, or a zone (NULL for DEFAULT) */
    bool is_conditional;      /* IF EXISTS, IF NOT EXISTS */
    tc_syntax_list columns;   /* COLUMNs where they are declared, else NAMEs */
    tc_syntax_list files;     /* STRINGs, then the options as ARGUMENTs */
    tc_syntax_list clauses;
    const tc_syntax *source;    /* the query of its rows, or the value of SET or BEFORE */
    tc_syntax_list keys;        /* KEYs, those that columns declare included */
    const char *alias;          /* of the table whose rows change; may be NULL */
    tc_syntax_list assignments; /* ARGUMENTs */
    const tc_syntax *from;      /* or USING, as in a query */
    const tc_syntax *where;
    const tc_syntax *on_conflict;
    tc_syntax_list returning; /* as the items of a SELECT */
    bool replaces;            /* OR REPLACE */
    bool is_continuous;       /* CREATE CONTINUOUS VIEW */
    bool cascades;
    bool is_local;   /* SET LOCAL */
    const char *sql; /* its own text, if the catalog keeps that */
    int32_t position;
    size_t parameter_count; /* the highest n of its $n */
    tc_statement *next;
};
