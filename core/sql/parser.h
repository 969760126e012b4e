/* What the lexer, the grammar and their helpers share. Private to this layer. */
#pragma once
#include "sql/parse.h"

typedef enum {
    TC_LEXEME_END,
    TC_LEXEME_WORD,
    TC_LEXEME_QUOTED_NAME,
    TC_LEXEME_STRING,
    TC_LEXEME_DOLLAR_STRING, /* $tag$...$tag$ */
    TC_LEXEME_ESCAPE_STRING, /* E'...' */
    TC_LEXEME_PARAMETER,
    TC_LEXEME_NUMBER,
    TC_LEXEME_DURATION,
    TC_LEXEME_TIMESTAMP,
    TC_LEXEME_SYMBOL,
    TC_LEXEME_FAULT,
} tc_lexeme_kind;

typedef struct {
    tc_lexeme_kind kind;
    const char *start, *end;
    int token;                /* of a SYMBOL */
    const char *fault, *hint; /* of a FAULT */
} tc_lexeme;

/* The next lexeme after spaces and comments, in a text that ends with NUL. */
tc_lexeme tc_lex(const char *cursor);

/* The next one that means something here: see qualifiers.c. */
tc_lexeme tc_lex_after(const tc_lexeme *before);

/* One or more words that make one token. */
typedef struct {
    const char *words; /* one space apart; a final "(" must follow, but is a token of its own */
    int token;
} tc_keyword;

/* The keyword that starts with *word, which is then stretched over all of it; or NULL. With
 * `after`, the next shorter one. */
const tc_keyword *tc_keyword_match(tc_lexeme *word, const tc_keyword *after);
/* Whether the lexeme is the given word or symbol, in any letter case. */
bool tc_lexeme_is(const tc_lexeme *lexeme, const char *word);
bool tc_lexeme_spells(const tc_lexeme *lexeme, const char *word, size_t length);

/* The feature that we lack, if that is why the token at `refused` does not parse; or NULL. */
const char *tc_unsupported_feature(const char *statement, const char *refused);

typedef struct {
    tc_lexeme lexeme;
    const tc_keyword *keyword; /* may be NULL */
} tc_token;

typedef struct {
    const char *sql; /* ends with NUL */
    tc_arena *arena;
    tc_error *err;
    bool failed;
    int32_t fixed_position; /* of every node and error, unless 0 */
    tc_token recent[3];     /* the newest first */
    int32_t statement_position;
    bool is_at_start;       /* the newest token begins a statement */
    int first_token;        /* of the statement in hand */
    bool has_selected;      /* it has had a SELECT */
    int depth;              /* of parentheses around the newest token */
    size_t parameter_count; /* of the statement in hand */
    unsigned open_windows;  /* whose parentheses hold the newest token */
    const tc_statement *first;
    tc_statement *last;
} tc_parser;

/* Notes the failure; a hint may follow. */
TC_PRINTF(4)
void tc_parser_fail(tc_parser *parser, tc_status status, int32_t position, const char *format, ...);
/* Notes that we lack the feature. */
void tc_parser_refuse(tc_parser *parser, int32_t position, const char *feature);
/* The same if the token at `position` belongs to a known feature that we lack. False if not. */
bool tc_parser_refuse_known(tc_parser *parser, int32_t position);
/* Reports that the newest token fits nowhere. */
void tc_parser_reject(tc_parser *parser, const char *const *expected, size_t count);

/* The grammar's actions. Each returns NULL on failure. */
tc_syntax *tc_syntax_make(tc_parser *parser, tc_syntax_kind kind, int32_t position,
                          const char *text, tc_syntax_list operands);
TC_PRINTF(2) const char *tc_syntax_print(tc_parser *parser, const char *format, ...);
/* A cast of a string. Without a type it is a bare timestamp, whose digits decide. */
tc_syntax *tc_syntax_literal(tc_parser *parser, int32_t position, const char *type,
                             const char *text);
tc_syntax *tc_syntax_interval(tc_parser *parser, int32_t position, const char *count,
                              const char *unit);
tc_syntax *tc_syntax_parameter(tc_parser *parser, int32_t position, const char *digits);
/* One NAME or STRING with the texts of all. */
tc_syntax *tc_syntax_joined(tc_parser *parser, tc_syntax_kind kind, int32_t position,
                            tc_syntax_list words, const char *between);
tc_syntax *tc_syntax_negate(tc_parser *parser, int32_t position, tc_syntax *operand);
tc_syntax *tc_syntax_field(tc_parser *parser, tc_syntax *record, const char *name);
/* Appends to a select list. A record becomes an item for each field. False on failure. */
bool tc_syntax_add_item(tc_parser *parser, tc_syntax_list items, tc_syntax *item,
                        tc_syntax_list *out);
tc_syntax *tc_syntax_not_if(tc_parser *parser, bool negated, tc_syntax *condition);
/* These two add to `left` if it is of that kind already, so that long chains stay shallow. */
tc_syntax *tc_syntax_chain(tc_parser *parser, tc_syntax_kind kind, tc_syntax *left,
                           tc_syntax *right);
tc_syntax *tc_syntax_set_operation(tc_parser *parser, tc_set_operation operation, bool is_distinct,
                                   tc_syntax *left, tc_syntax *right);
/* `value comparison ALL (query)`, as NOT of the opposite comparison with ANY. */
tc_syntax *tc_syntax_compare_all(tc_parser *parser, int32_t position, const char *comparison,
                                 tc_syntax *value, tc_syntax *query);
tc_syntax *tc_syntax_query(tc_parser *parser, int32_t position, tc_query_syntax query);
/* Adds the WITH, ORDER BY, LIMIT and OFFSET of `clauses`. */
void tc_syntax_add_clauses(tc_syntax *query, tc_query_syntax clauses);
tc_syntax *tc_syntax_window(tc_parser *parser, int32_t position, tc_window_syntax window);
/* These two read a frame's words, and are false on failure. `position` is that of the first text.
 */
bool tc_syntax_bound(tc_parser *parser, const tc_syntax *value, const char *word, int32_t position,
                     tc_bound_syntax *out);
bool tc_syntax_exclusion(tc_parser *parser, const char *first, const char *second, int32_t position,
                         tc_exclusion_syntax *out);
tc_null_treatment tc_syntax_null_treatment(const char *words);
/* PostgreSQL's spelling of an option, such as HEADER or FORMAT csv. `value` may be NULL. */
tc_syntax *tc_syntax_copy_option(tc_parser *parser, int32_t position, const char *name,
                                 tc_syntax *value);
/* The text from `position` up to the newest token, which ends the statement. */
const char *tc_syntax_text_from(tc_parser *parser, int32_t position);
/* A SELECT of just one of PipelineDB's commands, such as pipelinedb.activate('v'), becomes that
 * statement. */
tc_statement *tc_syntax_query_statement(tc_parser *parser, const tc_syntax *query);
tc_statement *tc_syntax_statement(tc_parser *parser, tc_statement statement);
/* Replaces the last statement by the PREPARE of it. */
tc_statement *tc_syntax_prepare(tc_parser *parser, int32_t position, const tc_syntax *name,
                                tc_syntax_list types);

/* The ALTERATION that adds a KEY, or a COLUMN and its KEYs. */
tc_syntax *tc_syntax_addition(tc_parser *parser, tc_syntax_list elements, bool is_conditional);
/* These two are false on failure. The COLUMN with its options applied, then its KEYs. */
bool tc_syntax_column(tc_parser *parser, tc_syntax *column, tc_syntax_list options,
                      tc_syntax_list *out);
/* SET (a, b) = (x, y), as an ARGUMENT for each name. */
bool tc_syntax_assign_row(tc_parser *parser, tc_syntax_list names, const tc_syntax *row,
                          tc_syntax_list *out);
/* Moves the KEYs among the statement's columns to its keys. */
void tc_syntax_part_keys(tc_statement *statement);

/* Both return the longer list. A NULL item adds nothing. */
tc_syntax_list tc_syntax_append(tc_syntax_list list, tc_syntax *item);
tc_syntax_list tc_syntax_join(tc_syntax_list front, tc_syntax_list back);
