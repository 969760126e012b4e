/* The grammar. Its tokens come from tokens.c, and its actions are in syntax.c. */
%require "3.6"
%define api.pure full
%define api.prefix {tc_grammar_}
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define api.location.type {int32_t}
%define parse.error custom
%define parse.lac full
%locations
%param {tc_parser *parser}
%expect 0

%code requires {
#include "sql/parser.h"

typedef struct {
    tc_syntax *count, *offset;
} tc_limit_syntax;

typedef struct {
    tc_syntax *table;
    const char *alias;
} tc_target_syntax;
}

%code provides {
int tc_grammar_lex(TC_GRAMMAR_STYPE *value, int32_t *position, tc_parser *parser);
}

%code {
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A fixed stack, which bounds nesting and needs no allocation. */
#define YYINITDEPTH 4096
#define YYMAXDEPTH YYINITDEPTH
#define YYLLOC_DEFAULT(position, parts, count) ((position) = YYRHSLOC(parts, (count) ? 1 : 0))

#define NONE ((tc_syntax_list){0})
#define ONE(a) tc_syntax_append(NONE, a)
#define TWO(a, b) tc_syntax_append(ONE(a), b)
#define THREE(a, b, c) tc_syntax_append(TWO(a, b), c)
#define SET(result, made) do { if (!((result) = (made))) YYABORT; } while (0)
#define MAKE(result, kind, position, text, operands) \
    SET(result, tc_syntax_make(parser, TC_SYNTAX_##kind, position, text, operands))
#define QUERY(result, position, ...) \
    SET(result, tc_syntax_query(parser, position, (tc_query_syntax){__VA_ARGS__}))
#define FINISH(result, query, ...) tc_syntax_add_clauses((result) = (query), (tc_query_syntax){__VA_ARGS__})
#define STATEMENT(...) \
    do { if (!tc_syntax_statement(parser, (tc_statement){__VA_ARGS__})) YYABORT; } while (0)
/* A word that is a keyword only in this place. */
#define EXPECT(word, text, position) do { if (strcasecmp(text, word) != 0) { \
    if (!tc_parser_refuse_known(parser, position)) \
        tc_parser_fail(parser, TC_ERR_SYNTAX, position, \
                       "syntax error at \"%s\": expected " word, text); \
    YYABORT; \
} } while (0)
#define EXTEND(node, operand) do { \
    tc_syntax *extended = (node); \
    extended->operands = tc_syntax_append(extended->operands, operand); \
} while (0)
#define JOIN_OF(result, position, operands, ...) do { \
    MAKE(result, JOIN, position, NULL, operands); \
    (result)->join = (tc_join_syntax){__VA_ARGS__}; \
} while (0)
#define ALTERATION(result, position, text, operands, ...) do { \
    MAKE(result, ALTERATION, position, text, operands); \
    (result)->alteration = (tc_alteration_syntax){__VA_ARGS__}; \
} while (0)
#define NOT_IF(negated, result) SET(result, tc_syntax_not_if(parser, negated, result))
#define REFUSE(position, feature) do { tc_parser_refuse(parser, position, feature); YYABORT; } while (0)

/* Syntax errors go to yyreport_syntax_error, so this hears only of a full stack. */
static void yyerror(const int32_t *position, tc_parser *parser, const char *message)
{
    (void)message;
    tc_parser_fail(parser, TC_ERR_LIMIT, *position, "the SQL is nested too deeply");
}
}

%token YYEOF 0 "the end"
%token <const char *> NAME "a name" STRING "a string" NUMBER "a number"
%token <const char *> DURATION "a duration" TIMESTAMP "a timestamp" UNIT "a unit"
%token <const char *> LONG_TYPE "a type" NILADIC "CURRENT_DATE" TRIM_SIDE "BOTH"
%token ARROW "=>" CAST_SIGN "::" CONCAT "||" LESS_EQUAL "<=" GREATER_EQUAL ">=" NOT_EQUAL "<>"
%token BOXES_MEET "&&" DISTANCE "<->"
%token PART "->" PART_TEXT "->>" ARRAY "ARRAY[" ARRAY_QUERY "ARRAY("

/* Words that are also names. The last two kinds need AS to be an alias. */
%token <const char *> COPY SET DESCRIBE EXPLAIN LOCATION END OFFSET ASC DESC ESCAPE
%token <const char *> CLAUSE_WORD "a word"

%token ALL AND AS BETWEEN CASE CAST DEFAULT ELSE EXTRACT FALSE FOR FROM ILIKE IN IS LIKE LIMIT NOT
%token NULL OR SELECT SUBSTRING TABLE THEN TRIM TRUE VALUES WHEN WHERE WITH RESERVED
%token AT_TIME_ZONE "AT TIME ZONE" CREATE_EXTERNAL_TABLE "CREATE EXTERNAL TABLE"
%token DISTINCT_FROM "DISTINCT FROM" DROP_TABLE "DROP TABLE" EXPLAIN_ANALYZE "EXPLAIN ANALYZE"
%token IF_EXISTS "IF EXISTS" IF_NOT_EXISTS "IF NOT EXISTS" NOT_BETWEEN "NOT BETWEEN"
%token NOT_ILIKE "NOT ILIKE" NOT_IN "NOT IN" NOT_LIKE "NOT LIKE" NULLS_FIRST "NULLS FIRST"
%token NULLS_LAST "NULLS LAST" ORDER_BY "ORDER BY" PARTITION_BY "PARTITION BY"
%token SET_TIME_ZONE "SET TIME ZONE" SHOW_TABLES "SHOW TABLES"
%token DISTINCT FILTER GROUP_BY "GROUP BY" GROUPING_SETS "GROUPING SETS" ROLLUP CUBE HAVING

%token CREATE_VIEW "CREATE VIEW" REPLACE_VIEW "CREATE OR REPLACE VIEW" DROP_VIEW "DROP VIEW"
%token CREATE_FUNCTION "CREATE FUNCTION" REPLACE_FUNCTION "CREATE OR REPLACE FUNCTION"
%token DROP_FUNCTION "DROP FUNCTION"
%type <bool> create_view create_function
%type <tc_syntax *> returns
%type <tc_syntax_list> parameters function_words

%token CREATE_STREAM "CREATE STREAM" CREATE_FOREIGN_TABLE "CREATE FOREIGN TABLE"
%token DROP_STREAM "DROP STREAM" CREATE_CONTINUOUS_VIEW "CREATE CONTINUOUS VIEW" ACTIVATE DEACTIVATE
%type <bool> cascade
%type <const char *> qualified_name
%type <tc_syntax *> view_option view_query
%type <tc_syntax_list> view_options view_option_list

%token <const char *> JOIN NATURAL ON RIGHT FULL EXCEPT INTERSECT
%token ANY UNION EXISTS WITH_RECURSIVE "WITH RECURSIVE"
%token CROSS_JOIN "CROSS JOIN" LEFT_JOIN "LEFT JOIN" LATERAL USING
%token ASOF_JOIN "ASOF JOIN" ASOF_LEFT_JOIN "ASOF LEFT JOIN" ASOF_OTHER_JOIN

%type <bool> distinct drops_repeats lateral
%type <tc_join_side> join_kind asof_kind
%type <tc_set_operation> union_or_except
%type <tc_syntax *> intersection set_operand
%type <tc_syntax *> join join_condition tolerance aliased
%type <tc_syntax_list> joins
%type <tc_syntax *> group_item having
%type <tc_syntax_list> group_by group_items

%token ALTER_TABLE "ALTER TABLE" CHECK_TABLE "CHECK TABLE" CREATE_TABLE "CREATE TABLE"
%token DISTRIBUTED_BY "DISTRIBUTED BY" DISTRIBUTED_RANDOMLY "DISTRIBUTED RANDOMLY"
%token DROP_PARTITIONS_BEFORE "DROP PARTITIONS BEFORE" INSERT_INTO "INSERT INTO"
%token OPTIMIZE_TABLE "OPTIMIZE TABLE"

%token SUBPARTITION_BY "SUBPARTITION BY" SUBPARTITION_TEMPLATE "SUBPARTITION TEMPLATE"
%type <tc_syntax *> level partitions template partition_list partition partition_word
%type <tc_syntax_list> partition_rows
%type <tc_syntax *> table_clause as_query shards setting word copy_option
%type <tc_syntax_list> table_clauses copy_options copy_option_list
%type <const char *> name bare_alias type plain_type type_name comparison
%type <bool> if_exists if_not_exists not between in descending
%type <tc_nulls_order> nulls
%type <tc_limit_syntax> limits some_limits
%type <tc_syntax *> query bare_query subquery union_term union select definition item from where
%type <tc_syntax *> relation plain_relation table call argument argument_order sort_key limit row
%type <tc_syntax *> pattern
%type <tc_syntax *> expr value case_else named string column option zone
%type <tc_syntax_list> with definitions items order_by sort_keys rows exprs names new_names whens
%type <tc_syntax_list> arguments partition_by columns column_list strings options option_list

%token <const char *> OVER WINDOW QUALIFY FRAME_UNIT "ROWS, RANGE, GROUPS"
/* IGNORE NULLS or RESPECT NULLS, before OVER or before a call's closing parenthesis. */
%token <const char *> NULLS_THEN_OVER "IGNORE NULLS OVER" NULLS_THEN_END "IGNORE NULLS"
%token DISTINCT_ON "DISTINCT ON"
%type <tc_syntax *> filtered_call window window_name named_window qualify
%type <tc_syntax_list> distinct_on windows named_windows window_partition window_order
%type <tc_frame_syntax> frame frame_extent
%type <tc_bound_syntax> frame_bound
%type <tc_exclusion_syntax> frame_exclusion

%token <const char *> OPERATOR "an operator's sign"
%token STAR_EXCLUDE "EXCLUDE" WITHIN_GROUP "WITHIN GROUP"
%type <tc_syntax *> ordered_set_call
%type <tc_syntax_list> excluded

%token <const char *> PARAMETER "a parameter"
/* Keywords only where a statement begins; tokens.c knows the first and the last. */
%token BEGIN COMMIT ROLLBACK SET_TRANSACTION "SET TRANSACTION" SHOW RESET DISCARD DEALLOCATE
%token DELETE_FROM "DELETE FROM" UPDATE TRUNCATE SAVEPOINT RELEASE ROLLBACK_TO "ROLLBACK TO"
%token BACKUP_TO "BACKUP TO" REPLACE_TABLE "CREATE OR REPLACE TABLE" CREATE_INDEX "CREATE INDEX"
%token CREATE_UNIQUE_INDEX "CREATE UNIQUE INDEX" SHOW_CREATE_TABLE "SHOW CREATE TABLE"
%token PREPARE EXECUTE DECLARE FETCH MOVE CLOSE UNLISTEN SET_LOCAL "SET LOCAL"
%token SET_LOCAL_ZONE "SET LOCAL TIME ZONE" DEFAULT_AUTHORIZATION "SET SESSION AUTHORIZATION DEFAULT"
%token CREATE_USER "CREATE USER" CREATE_ROLE "CREATE ROLE" ALTER_USER "ALTER USER"
%token DROP_USER "DROP USER" GRANT REVOKE
%token SET_TRANSACTIONS "SET SESSION CHARACTERISTICS" UNAVAILABLE
%type <tc_syntax *> named_or_all loose_word negative_number
%type <tc_syntax_list> loose_words type_names parameter_types execute_arguments
%type <tc_statement_kind> control
%type <tc_syntax *> bare_option
%type <tc_syntax_list> control_words setting_words bare_options
%type <const char *> copy_option_name

/* Keywords only where an action of ALTER TABLE begins; tokens.c knows the first and the last. */
%token ADD DROP_COLUMN "DROP COLUMN" DROP_CONSTRAINT "DROP CONSTRAINT" RENAME RENAME_TO "RENAME TO"
%token CONSTRAINT PRIMARY_KEY "PRIMARY KEY" UNIQUE UNIQUE_NULLS_TOO "UNIQUE NULLS NOT DISTINCT"
%token <const char *> TYPE_ZONE "WITH TIME ZONE"
%type <bool> creates_unique
%type <const char *> index_name
%type <tc_syntax *> alteration column_option key key_kind table_key
%type <tc_syntax_list> table_column column_options table_elements table_element_list table_element
%type <tc_syntax_list> alterations

%token <const char *> RETURNING
%token ON_CONFLICT "ON CONFLICT" BARE_USING "USING tables"
%type <tc_target_syntax> target insert_target
%type <tc_syntax *> cell using inserted on_conflict conflict_target
%type <tc_syntax_list> cells assignments assignment returning

%left OR
%left AND
%precedence NOT
%nonassoc IS DISTINCT_FROM
%nonassoc '<' '>' '=' "<=" ">=" "<>"
%precedence BETWEEN NOT_BETWEEN IN NOT_IN LIKE NOT_LIKE ILIKE NOT_ILIKE
%left OPERATOR '~' "||" "->" "->>" "&&" "<->"
%left '+' '-'
%left '*' '/' '%'
%left '^'
%left AT_TIME_ZONE
%precedence SIGN
%precedence ')'
%precedence "::" '['

%%

script: statement | script ';' statement

statement:
  %empty
| query                 { if (!tc_syntax_query_statement(parser, $1)) YYABORT; }
| EXPLAIN query         { STATEMENT(TC_STATEMENT_EXPLAIN, $2); }
| EXPLAIN_ANALYZE query { STATEMENT(TC_STATEMENT_EXPLAIN_ANALYZE, $2); }
| DESCRIBE query        { STATEMENT(TC_STATEMENT_DESCRIBE, $2); }
| DESCRIBE plain_relation { STATEMENT(TC_STATEMENT_DESCRIBE, $2); }
| CREATE_EXTERNAL_TABLE if_not_exists named columns LOCATION strings options
    { STATEMENT(TC_STATEMENT_CREATE_EXTERNAL_TABLE, $3, $2, $4, tc_syntax_join($6, $7)); }
| DROP_TABLE if_exists named cascade { STATEMENT(TC_STATEMENT_DROP_TABLE, $3, $2, .cascades = $4); }
| declaration
| stream_statement
| SHOW_TABLES           { STATEMENT(TC_STATEMENT_SHOW_TABLES); }
| SET_TIME_ZONE zone    { STATEMENT(TC_STATEMENT_SET_TIME_ZONE, $2); }
| SET named setting_sign setting { STATEMENT(TC_STATEMENT_SET, $2, .source = $4); }
| table_statement
| row_statement
| TRUNCATE names cascade { STATEMENT(TC_STATEMENT_TRUNCATE, $2.first, .cascades = $3); }
| user_statement
| COPY named new_names FROM strings copy_options
    { STATEMENT(TC_STATEMENT_COPY_FROM, $2, .columns = $3, .files = tc_syntax_join($5, $6)); }
| COPY named new_names to string copy_options
    { STATEMENT(TC_STATEMENT_COPY_TO, $2, .columns = $3, .files = tc_syntax_join(ONE($5), $6)); }
| COPY subquery to string copy_options
    { STATEMENT(TC_STATEMENT_COPY_TO, $2, .files = tc_syntax_join(ONE($4), $5)); }
| COPY named new_names FROM stdin copy_options
    { STATEMENT(TC_STATEMENT_COPY_IN, $2, .columns = $3, .files = $6); }
| COPY named new_names to stdout copy_options
    { STATEMENT(TC_STATEMENT_COPY_OUT, $2, .columns = $3, .files = $6); }
| COPY subquery to stdout copy_options { STATEMENT(TC_STATEMENT_COPY_OUT, $2, .files = $5); }
| session_statement
| BACKUP_TO string copy_options
    { STATEMENT(TC_STATEMENT_BACKUP, .files = tc_syntax_join(ONE($2), $3)); }
| OPTIMIZE_TABLE named  { STATEMENT(TC_STATEMENT_OPTIMIZE_TABLE, $2); }
| CHECK_TABLE named     { STATEMENT(TC_STATEMENT_CHECK_TABLE, $2); }

if_exists: %empty { $$ = false; } | IF_EXISTS { $$ = true; }
if_not_exists: %empty { $$ = false; } | IF_NOT_EXISTS { $$ = true; }
zone: string | named | DEFAULT { $$ = NULL; }

columns: %empty { $$ = NONE; } | '(' column_list ')' { $$ = $2; }
column_list: column { $$ = ONE($1); } | column_list ',' column { $$ = tc_syntax_append($1, $3); }
column: name type { MAKE($$, NAME, @2, $2, NONE); MAKE($$, COLUMN, @1, $1, ONE($$)); }
strings: string { $$ = ONE($1); } | strings ',' string { $$ = tc_syntax_append($1, $3); }
options: %empty { $$ = NONE; } | WITH '(' option_list ')' { $$ = $3; }
option_list: option { $$ = ONE($1); } | option_list ',' option { $$ = tc_syntax_append($1, $3); }
option: name "=>" expr { MAKE($$, ARGUMENT, @1, $1, ONE($3)); }

/* Statements about the session, which reads their words itself. */

session_statement:
  control control_words {
    tc_syntax *words;
    SET(words, tc_syntax_joined(parser, TC_SYNTAX_NAME, @1, $2, " "));
    STATEMENT($1, words);
  }
| RESET control_words {
    tc_syntax *words;
    SET(words, tc_syntax_joined(parser, TC_SYNTAX_NAME, @1, $2, " "));
    STATEMENT(TC_STATEMENT_SET, words);
  }
| SAVEPOINT named   { STATEMENT(TC_STATEMENT_SAVEPOINT, $2); }
| RELEASE named     { STATEMENT(TC_STATEMENT_RELEASE, $2); }
| ROLLBACK_TO named { STATEMENT(TC_STATEMENT_ROLLBACK_TO, $2); }
| SET_LOCAL named setting_sign setting
    { STATEMENT(TC_STATEMENT_SET, $2, .source = $4, .is_local = true); }
| SET_LOCAL_ZONE zone { STATEMENT(TC_STATEMENT_SET_TIME_ZONE, $2, .is_local = true); }
| DEFAULT_AUTHORIZATION {
    tc_syntax *name;
    MAKE(name, NAME, @1, "session_authorization", NONE);
    STATEMENT(TC_STATEMENT_SET, name);
  }
| PREPARE named parameter_types AS preparable { if (!tc_syntax_prepare(parser, @1, $2, $3)) YYABORT; }
| EXECUTE named execute_arguments { STATEMENT(TC_STATEMENT_EXECUTE, $2, .clauses = $3); }
| DEALLOCATE named_or_all { STATEMENT(TC_STATEMENT_DEALLOCATE, $2); }
| DECLARE named loose_words FOR query
    { STATEMENT(TC_STATEMENT_DECLARE, $2, .clauses = $3, .source = $5); }
| FETCH loose_words named { STATEMENT(TC_STATEMENT_FETCH, $3, .clauses = $2); }
| MOVE loose_words named  { STATEMENT(TC_STATEMENT_MOVE, $3, .clauses = $2); }
| CLOSE named_or_all      { STATEMENT(TC_STATEMENT_CLOSE, $2); }
| UNLISTEN named          { STATEMENT(TC_STATEMENT_UNLISTEN, $2); }
| UNLISTEN '*'            { STATEMENT(TC_STATEMENT_UNLISTEN); }
named_or_all: named | ALL { $$ = NULL; }
preparable: row_statement | query { if (!tc_syntax_query_statement(parser, $1)) YYABORT; }
parameter_types: %empty { $$ = NONE; } | '(' type_names ')' { $$ = $2; }
type_names:
  type                { MAKE($$.first, NAME, @1, $1, NONE); $$ = ONE($$.first); }
| type_names ',' type { MAKE($$.first, NAME, @3, $3, NONE); $$ = tc_syntax_append($1, $$.first); }
execute_arguments: %empty { $$ = NONE; } | '(' exprs ')' { $$ = $2; }
loose_words:
  %empty                 { $$ = NONE; }
| loose_words loose_word { $$ = tc_syntax_append($1, $2); }
| loose_words ','
loose_word:
  named
| string
| NUMBER     { MAKE($$, NUMBER, @1, $1, NONE); }
| negative_number
| NULL       { MAKE($$, NULL, @1, NULL, NONE); }
| ALL        { MAKE($$, STAR, @1, NULL, NONE); }
| FROM       { MAKE($$, NAME, @1, "FROM", NONE); }
| IN         { MAKE($$, NAME, @1, "IN", NONE); }
| WITH       { MAKE($$, NAME, @1, "WITH", NONE); }
control:
  BEGIN            { $$ = TC_STATEMENT_BEGIN; }
| COMMIT           { $$ = TC_STATEMENT_COMMIT; }
| END              { $$ = TC_STATEMENT_COMMIT; }
| ROLLBACK         { $$ = TC_STATEMENT_ROLLBACK; }
| SET_TRANSACTION  { $$ = TC_STATEMENT_SET_TRANSACTION; }
| SET_TRANSACTIONS { $$ = TC_STATEMENT_SET_TRANSACTIONS; }
| SHOW             { $$ = TC_STATEMENT_SHOW; }
| DISCARD          { $$ = TC_STATEMENT_DISCARD; }
control_words:
  %empty              { $$ = NONE; }
| control_words named { $$ = tc_syntax_append($1, $2); }
| control_words ','
| control_words ALL   { MAKE($$.first, NAME, @2, "ALL", NONE); $$ = tc_syntax_append($1, $$.first); }
| control_words NOT   { MAKE($$.first, NAME, @2, "NOT", NONE); $$ = tc_syntax_append($1, $$.first); }

user_statement:
  CREATE_USER if_not_exists named loose_words
    { STATEMENT(TC_STATEMENT_CREATE_USER, $3, $2, .clauses = $4); }
| CREATE_ROLE if_not_exists named loose_words
    { STATEMENT(TC_STATEMENT_CREATE_ROLE, $3, $2, .clauses = $4); }
| ALTER_USER named loose_words { STATEMENT(TC_STATEMENT_ALTER_USER, $2, .clauses = $3); }
| DROP_USER if_exists names    { STATEMENT(TC_STATEMENT_DROP_USER, $3.first, $2); }
| GRANT names to names         { STATEMENT(TC_STATEMENT_GRANT, $4.first, .columns = $2); }
| REVOKE names FROM names      { STATEMENT(TC_STATEMENT_REVOKE, $4.first, .columns = $2); }

/* Views and functions. Each CREATE is reduced only on seeing the token after it. */

declaration:
  create_view named new_names view_options view_query {
    const char *sql;
    MAKE($5, ALIAS, @2, $2->text, tc_syntax_join(ONE($5), $3));
    SET(sql, tc_syntax_text_from(parser, @1));
    STATEMENT(TC_STATEMENT_CREATE_VIEW, $2, .clauses = $4, .source = $5, .replaces = $1, .sql = sql);
  }
| CREATE_CONTINUOUS_VIEW named new_names view_options view_query {
    const char *sql;
    MAKE($5, ALIAS, @2, $2->text, tc_syntax_join(ONE($5), $3));
    SET(sql, tc_syntax_text_from(parser, @1));
    STATEMENT(TC_STATEMENT_CREATE_VIEW, $2, .clauses = $4, .source = $5, .is_continuous = true,
              .sql = sql);
  }
| create_function named parameters returns function_words {
    const char *sql;
    SET(sql, tc_syntax_text_from(parser, @1));
    STATEMENT(TC_STATEMENT_CREATE_FUNCTION, $2, .columns = $3, .source = $4, .clauses = $5,
              .replaces = $1, .sql = sql);
  }
| DROP_VIEW if_exists named cascade { STATEMENT(TC_STATEMENT_DROP_VIEW, $3, $2, .cascades = $4); }
| DROP_FUNCTION if_exists named signature cascade
    { STATEMENT(TC_STATEMENT_DROP_FUNCTION, $3, $2, .cascades = $5); }

create_view: CREATE_VIEW { $$ = false; } | REPLACE_VIEW { $$ = true; }
create_function: CREATE_FUNCTION { $$ = false; } | REPLACE_FUNCTION { $$ = true; }
parameters: '(' ')' { $$ = NONE; } | '(' column_list ')' { $$ = $2; }
returns: NAME type { EXPECT("RETURNS", $1, @1); MAKE($$, NAME, @2, $2, NONE); }
function_words:
  %empty                   { $$ = NONE; }
| function_words named     { $$ = tc_syntax_append($1, $2); }
| function_words AS string { $$ = tc_syntax_append($1, $3); }
signature: %empty | '(' ')' | '(' types ')'
types: type | types ',' type

view_options: %empty { $$ = NONE; } | WITH '(' view_option_list ')' { $$ = $3; }
view_option_list:
  view_option                      { $$ = ONE($1); }
| view_option_list ',' view_option { $$ = tc_syntax_append($1, $3); }
view_option: name '=' value { MAKE($$, ARGUMENT, @1, $1, ONE($3)); }
view_query: AS query { $$ = $2; }
cascade:
  %empty { $$ = false; }
| NAME   { if (($$ = strcasecmp($1, "RESTRICT") != 0)) EXPECT("CASCADE", $1, @1); }

/* Streams. */

stream_statement:
  CREATE_STREAM if_not_exists named '(' column_list ')'
    { STATEMENT(TC_STATEMENT_CREATE_STREAM, $3, $2, $5); }
| CREATE_FOREIGN_TABLE if_not_exists named '(' column_list ')' NAME NAME {
    EXPECT("SERVER", $7, @7);
    EXPECT("pipelinedb", $8, @8);
    STATEMENT(TC_STATEMENT_CREATE_STREAM, $3, $2, $5);
  }
| DROP_STREAM if_exists named cascade { STATEMENT(TC_STATEMENT_DROP_STREAM, $3, $2, .cascades = $4); }
| ACTIVATE named   { STATEMENT(TC_STATEMENT_ACTIVATE, $2); }
| DEACTIVATE named { STATEMENT(TC_STATEMENT_DEACTIVATE, $2); }

/* Changing rows. */

row_statement:
  INSERT_INTO insert_target inserted on_conflict returning {
    STATEMENT(TC_STATEMENT_INSERT, $2.table, .alias = $2.alias, .source = $3, .on_conflict = $4,
              .returning = $5);
  }
| INSERT_INTO insert_target '(' names ')' query on_conflict returning {
    STATEMENT(TC_STATEMENT_INSERT, $2.table, .alias = $2.alias, .columns = $4, .source = $6,
              .on_conflict = $7, .returning = $8);
  }
| UPDATE target SET assignments from where returning {
    STATEMENT(TC_STATEMENT_UPDATE, $2.table, .alias = $2.alias, .assignments = $4, .from = $5,
              .where = $6, .returning = $7);
  }
| DELETE_FROM target using where returning {
    STATEMENT(TC_STATEMENT_DELETE, $2.table, .alias = $2.alias, .from = $3, .where = $4,
              .returning = $5);
  }

insert_target:
  named         { $$ = (tc_target_syntax){$1, NULL}; }
| named AS name { $$ = (tc_target_syntax){$1, $3}; }
target: insert_target | named NAME { $$ = (tc_target_syntax){$1, $2}; }
inserted:
  query
| DEFAULT NAME {
    EXPECT("VALUES", $2, @2);
    MAKE($$, ROW, @1, NULL, NONE);
    QUERY($$, @1, TC_QUERY_VALUES, .items = ONE($$));
  }
using: %empty { $$ = NULL; } | BARE_USING joins { $$ = $2.first; } | USING joins { $$ = $2.first; }
returning: %empty { $$ = NONE; } | RETURNING items { $$ = $2; }

assignments: assignment | assignments ',' assignment { $$ = tc_syntax_join($1, $3); }
assignment:
  name '=' cell { MAKE($$.first, ARGUMENT, @1, $1, ONE($3)); $$ = ONE($$.first); }
| '(' names ')' '=' row { if (!tc_syntax_assign_row(parser, $2, $5, &$$)) YYABORT; }

on_conflict:
  %empty { $$ = NULL; }
| ON_CONFLICT conflict_target do NAME {
    EXPECT("NOTHING", $4, @4);
    MAKE($$, ON_CONFLICT, @1, NULL, NONE);
    $$->conflict.target = $2;
  }
| ON_CONFLICT conflict_target do CLAUSE_WORD SET assignments where {
    EXPECT("UPDATE", $4, @4);
    MAKE($$, ON_CONFLICT, @1, NULL, $6);
    $$->conflict.target = $2;
    $$->conflict.where = $7;
  }
conflict_target:
  %empty        { $$ = NULL; }
| '(' names ')' { MAKE($$, KEY, @1, NULL, $2); }
| ON NAME name  { EXPECT("CONSTRAINT", $2, @2); MAKE($$, KEY, @3, $3, NONE); }
do: NAME { EXPECT("DO", $1, @1); }

/* Stored tables. */

table_statement:
  CREATE_TABLE if_not_exists named table_elements table_clauses as_query {
    STATEMENT(TC_STATEMENT_CREATE_TABLE, $3, $2, $4, .clauses = $5, .source = $6);
    tc_syntax_part_keys(parser->last);
  }
| REPLACE_TABLE named table_elements table_clauses as_query {
    STATEMENT(TC_STATEMENT_CREATE_TABLE, $2, .columns = $3, .clauses = $4, .source = $5,
              .replaces = true);
    tc_syntax_part_keys(parser->last);
  }
| ALTER_TABLE if_exists named DROP_PARTITIONS_BEFORE expr
    { STATEMENT(TC_STATEMENT_DROP_PARTITIONS, $3, $2, .source = $5); }
| ALTER_TABLE if_exists named alterations
    { STATEMENT(TC_STATEMENT_ALTER_TABLE, $3, $2, .clauses = $4); }
| SHOW_CREATE_TABLE named { STATEMENT(TC_STATEMENT_SHOW_CREATE_TABLE, $2); }
| creates_unique if_not_exists index_name ON named index_method '(' sort_keys ')' included
  view_options where {
    tc_syntax *key = NULL;
    if ($1)
        MAKE(key, KEY, @1, $3, $8);
    STATEMENT(TC_STATEMENT_CREATE_INDEX, $5, $2, $8, .keys = ONE(key), .where = $12);
  }

creates_unique: CREATE_INDEX { $$ = false; } | CREATE_UNIQUE_INDEX { $$ = true; }
index_name: %empty { $$ = NULL; } | bare_alias
index_method: %empty | BARE_USING NAME
included: %empty | NAME '(' names ')' { EXPECT("INCLUDE", $1, @1); }

alterations: alteration { $$ = ONE($1); } | alterations ',' alteration { $$ = tc_syntax_append($1, $3); }
alteration:
  ADD if_not_exists table_element        { SET($$, tc_syntax_addition(parser, $3, $2)); }
| DROP_COLUMN if_exists name cascade     { ALTERATION($$, @3, $3, NONE, TC_ALTER_DROP_COLUMN, $2, $4); }
| DROP_CONSTRAINT if_exists name cascade { ALTERATION($$, @3, $3, NONE, TC_ALTER_DROP_KEY, $2, $4); }
| RENAME name to named         { ALTERATION($$, @2, $2, ONE($4), TC_ALTER_RENAME_COLUMN); }
| RENAME_TO named              { ALTERATION($$, @2, NULL, ONE($2), TC_ALTER_RENAME_TABLE); }
| SET '(' view_option_list ')' { ALTERATION($$, @1, NULL, $3, TC_ALTER_SET); }
| reset '(' names ')'          { ALTERATION($$, @1, NULL, $3, TC_ALTER_RESET); }
reset: NAME { EXPECT("RESET", $1, @1); }

/* A column comes with the keys that it declares. */
table_elements: %empty { $$ = NONE; } | '(' table_element_list ')' { $$ = $2; }
table_element_list: table_element | table_element_list ',' table_element { $$ = tc_syntax_join($1, $3); }
table_element: table_column | table_key { $$ = ONE($1); }
table_column: column column_options { if (!tc_syntax_column(parser, $1, $2, &$$)) YYABORT; }
column_options: %empty { $$ = NONE; } | column_options column_option { $$ = tc_syntax_append($1, $2); }
column_option:
  key
| NULL     { MAKE($$, NULL, @1, NULL, NONE); }
| NOT NULL { MAKE($$, NULL, @1, "NOT", NONE); }
| DEFAULT value {
    const char *sql;
    SET(sql, tc_syntax_text_from(parser, @2));
    MAKE($$, DEFAULT, @1, sql, ONE($2));
  }
table_key: key '(' names ')' { $$ = $1; $$->operands = $3; }
key: key_kind | CONSTRAINT name key_kind { $$ = $3; $$->text = $2; }
key_kind:
  PRIMARY_KEY      { MAKE($$, KEY, @1, NULL, NONE); $$->key.is_primary = true; }
| NAME             { EXPECT("UNIQUE", $1, @1); MAKE($$, KEY, @1, NULL, NONE); }
| UNIQUE           { MAKE($$, KEY, @1, NULL, NONE); }
| UNIQUE_NULLS_TOO { MAKE($$, KEY, @1, NULL, NONE); $$->key.nulls_not_distinct = true; }

table_clauses: %empty { $$ = NONE; } | table_clauses table_clause { $$ = tc_syntax_append($1, $2); }
table_clause:
  DISTRIBUTED_RANDOMLY { MAKE($$, CLAUSE, @1, "DISTRIBUTED", NONE); }
| DISTRIBUTED_BY '(' names ')' shards
    { MAKE($$, ROW, @3, NULL, $3); MAKE($$, CLAUSE, @1, "DISTRIBUTED", TWO($$, $5)); }
| PARTITION_BY level partitions
    { EXTEND($2, $3); MAKE($$, CLAUSE, @1, "PARTITION BY", ONE($2)); }
| PARTITION_BY level partitions SUBPARTITION_BY level template partitions {
    EXTEND($2, $3);
    EXTEND($5, $6);
    EXTEND($2->operands.count == 1 ? $2 : $5, $7);
    MAKE($$, CLAUSE, @1, "PARTITION BY", TWO($2, $5));
  }
| ORDER_BY '(' sort_keys ')' { MAKE($$, CLAUSE, @1, "ORDER BY", $3); }
| WITH '(' view_option_list ')' { MAKE($$, CLAUSE, @1, "WITH", $3); }
shards:
  %empty      { $$ = NULL; }
| NAME NUMBER { EXPECT("SHARDS", $1, @1); MAKE($$, NUMBER, @2, $2, NONE); }
as_query: %empty { $$ = NULL; } | AS query { $$ = $2; }

/* Few of a partition's words are keywords, so the binder makes sense of them. */
level:
  NAME '(' expr ')'                    { MAKE($$, CLAUSE, @1, $1, ONE($3)); }
| NAME '(' expr ')' every '(' expr ')' { MAKE($$, CLAUSE, @1, $1, TWO($3, $7)); }
partitions: %empty { $$ = NULL; } | partition_list
template: %empty { $$ = NULL; } | SUBPARTITION_TEMPLATE partition_list { $$ = $2; }
partition_list: '(' partition_rows ')' { MAKE($$, CLAUSE, @1, "PARTITIONS", $2); }
partition_rows:
  partition                    { $$ = ONE($1); }
| partition_rows ',' partition { $$ = tc_syntax_append($1, $3); }
partition:
  partition_word           { MAKE($$, ROW, @1, NULL, ONE($1)); }
| partition partition_word { EXTEND($$ = $1, $2); }
partition_word:
  named
| DEFAULT           { MAKE($$, NAME, @1, "DEFAULT", NONE); }
| name '(' expr ')' { MAKE($$, CALL, @1, $1, ONE($3)); }
| VALUES '(' exprs ')' { MAKE($$, CALL, @1, "VALUES", $3); }

every: NAME { EXPECT("EVERY", $1, @1); }
to: NAME { EXPECT("TO", $1, @1); }
stdin: NAME { EXPECT("STDIN", $1, @1); }
stdout: NAME { EXPECT("STDOUT", $1, @1); }

setting_sign: '=' | to
setting:
  setting_words { SET($$, tc_syntax_joined(parser, TC_SYNTAX_STRING, @1, $1, ", ")); }
| DEFAULT       { $$ = NULL; }
setting_words: word { $$ = ONE($1); } | setting_words ',' word { $$ = tc_syntax_append($1, $3); }
word:
  string
| name   { MAKE($$, STRING, @1, $1, NONE); }
| NUMBER { MAKE($$, NUMBER, @1, $1, NONE); }
| negative_number
| TRUE   { MAKE($$, STRING, @1, "true", NONE); }
| FALSE  { MAKE($$, STRING, @1, "false", NONE); }
negative_number: '-' NUMBER { MAKE($$, NUMBER, @2, $2, NONE); SET($$, tc_syntax_negate(parser, @1, $$)); }

copy_options:
  %empty                        { $$ = NONE; }
| '(' copy_option_list ')'      { $$ = $2; }
| WITH '(' copy_option_list ')' { $$ = $3; }
| bare_options
| WITH bare_options             { $$ = $2; }
bare_options: bare_option { $$ = ONE($1); } | bare_options bare_option { $$ = tc_syntax_append($1, $2); }
bare_option:
  copy_option_name           { SET($$, tc_syntax_copy_option(parser, @1, $1, NULL)); }
| copy_option_name string    { SET($$, tc_syntax_copy_option(parser, @1, $1, $2)); }
| copy_option_name AS string { SET($$, tc_syntax_copy_option(parser, @1, $1, $3)); }
copy_option_name: name | NULL { $$ = "null"; }
copy_option_list:
  copy_option                      { $$ = ONE($1); }
| copy_option_list ',' copy_option { $$ = tc_syntax_append($1, $3); }
copy_option:
  option
| copy_option_name      { SET($$, tc_syntax_copy_option(parser, @1, $1, NULL)); }
| copy_option_name word { SET($$, tc_syntax_copy_option(parser, @1, $1, $2)); }
| copy_option_name '*'  { MAKE($$, STAR, @2, NULL, NONE); MAKE($$, ARGUMENT, @1, $1, ONE($$)); }
| copy_option_name '(' names ')' { MAKE($$, ROW, @2, NULL, $3); MAKE($$, ARGUMENT, @1, $1, ONE($$)); }

/* Queries. Parentheses around a whole query always belong to `subquery`, so that ((SELECT 1))
 * has one reading where an expression may stand too. */

query: bare_query | subquery

subquery: '(' bare_query ')' { $$ = $2; } | '(' subquery ')' { $$ = $2; }

bare_query:
  union
| union_term order_by limits
    { FINISH($$, $1, .order_by = $2, .limit = $3.count, .offset = $3.offset); }
| union_term some_limits { FINISH($$, $1, .limit = $2.count, .offset = $2.offset); }
| with union_term order_by limits
    { FINISH($$, $2, .with = $1, .order_by = $3, .limit = $4.count, .offset = $4.offset); }
| with union_term limits { FINISH($$, $2, .with = $1, .limit = $3.count, .offset = $3.offset); }

union_term: union | subquery { QUERY($$, @1, TC_QUERY_UNION, .items = ONE($1)); }

/* INTERSECT binds more tightly than UNION and EXCEPT. */
union:
  intersection
| union_term union_or_except drops_repeats set_operand
    { SET($$, tc_syntax_set_operation(parser, $2, $3, $1, $4)); }
intersection:
  select
| set_operand INTERSECT drops_repeats select
    { SET($$, tc_syntax_set_operation(parser, TC_SET_INTERSECT, $3, $1, $4)); }
| set_operand INTERSECT drops_repeats subquery
    { SET($$, tc_syntax_set_operation(parser, TC_SET_INTERSECT, $3, $1, $4)); }
set_operand: intersection | subquery
union_or_except: UNION { $$ = TC_SET_UNION; } | EXCEPT { $$ = TC_SET_EXCEPT; }
drops_repeats: %empty { $$ = true; } | DISTINCT { $$ = true; } | ALL { $$ = false; }

select:
  SELECT distinct items from where group_by having windows qualify {
    QUERY($$, @1, TC_QUERY_SELECT, .is_distinct = $2, .items = $3, .from = $4, .where = $5,
          .group_by = $6, .having = $7, .windows = $8, .qualify = $9);
  }
| SELECT distinct_on items from where group_by having windows qualify {
    QUERY($$, @1, TC_QUERY_SELECT, .distinct_on = $2, .items = $3, .from = $4, .where = $5,
          .group_by = $6, .having = $7, .windows = $8, .qualify = $9);
  }
| VALUES rows { QUERY($$, @1, TC_QUERY_VALUES, .items = $2); }

distinct: %empty { $$ = false; } | ALL { $$ = false; } | DISTINCT { $$ = true; }
distinct_on: DISTINCT_ON '(' exprs ')' { $$ = $3; }
qualify: %empty { $$ = NULL; } | QUALIFY expr { $$ = $2; }
having: %empty { $$ = NULL; } | HAVING expr { $$ = $2; }
group_by:
  %empty               { $$ = NONE; }
| GROUP_BY group_items { $$ = $2; }
| GROUP_BY ALL         { MAKE($$.first, STAR, @2, NULL, NONE); $$ = ONE($$.first); }
group_items:
  group_item                 { $$ = ONE($1); }
| group_items ',' group_item { $$ = tc_syntax_append($1, $3); }
group_item:
  expr %prec "::" /* so that ROLLUP (a) is no call here */
| '(' ')'                           { MAKE($$, ROW, @1, NULL, NONE); }
| ROLLUP '(' group_items ')'        { MAKE($$, ROLLUP, @1, "ROLLUP", $3); }
| CUBE '(' group_items ')'          { MAKE($$, CUBE, @1, "CUBE", $3); }
| GROUPING_SETS '(' group_items ')' { MAKE($$, GROUPING_SETS, @1, "GROUPING SETS", $3); }

with:
  WITH definitions { $$ = $2; }
| WITH_RECURSIVE definitions {
    for (tc_syntax *alias = ($$ = $2).first; alias; alias = alias->next)
        alias->is_recursive = true;
  }
definitions:
  definition                 { $$ = ONE($1); }
| definitions ',' definition { $$ = tc_syntax_append($1, $3); }
definition: name new_names AS subquery { MAKE($$, ALIAS, @1, $1, tc_syntax_join(ONE($4), $2)); }

rows: row { $$ = ONE($1); } | rows ',' row { $$ = tc_syntax_append($1, $3); }
row: '(' cells ')' { MAKE($$, ROW, @1, NULL, $2); }
cells: cell { $$ = ONE($1); } | cells ',' cell { $$ = tc_syntax_append($1, $3); }
cell: expr | DEFAULT { MAKE($$, DEFAULT, @1, "DEFAULT", NONE); }

items:
  item           { if (!tc_syntax_add_item(parser, NONE, $1, &$$)) YYABORT; }
| items ',' item { if (!tc_syntax_add_item(parser, $1, $3, &$$)) YYABORT; }
item:
  expr
| expr AS name    { MAKE($$, ALIAS, @1, $3, ONE($1)); }
| expr AS DEFAULT { MAKE($$, ALIAS, @1, "default", ONE($1)); }
| expr bare_alias { MAKE($$, ALIAS, @1, $2, ONE($1)); }
| '*' excluded    { MAKE($$, STAR, @1, NULL, $2); }
| name '.' '*' excluded { MAKE($$, STAR, @1, NULL, $4); $$->qualifier = $1; }
excluded:
  %empty                     { $$ = NONE; }
| STAR_EXCLUDE named         { $$ = ONE($2); }
| STAR_EXCLUDE '(' names ')' { $$ = $3; }

from: %empty { $$ = NULL; } | FROM joins { $$ = $2.first; }
joins: lateral aliased { $$ = ONE($2); } | joins join { $$ = tc_syntax_append($1, $2); }
join:
  ',' lateral aliased        { JOIN_OF($$, @1, ONE($3), .follows_comma = true, .is_lateral = $2); }
| CROSS_JOIN lateral aliased { JOIN_OF($$, @1, ONE($3), .is_lateral = $2); }
| join_kind lateral aliased join_condition
    { JOIN_OF($$, @1, TWO($3, $4), .keeps = $1, .is_lateral = $2); }
| NATURAL join_kind lateral aliased
    { JOIN_OF($$, @1, ONE($4), .keeps = $2, .is_natural = true, .is_lateral = $3); }
| asof_kind aliased join_condition tolerance {
    JOIN_OF($$, @1, TWO($2, $3), .keeps = $1, .is_asof = true);
    if ($4)
        EXTEND($$, $4);
}
asof_kind: ASOF_JOIN { $$ = TC_KEEPS_NEITHER; } | ASOF_LEFT_JOIN { $$ = TC_KEEPS_LEFT; }
| ASOF_OTHER_JOIN { $$ = TC_KEEPS_BOTH; REFUSE(@1, "ASOF RIGHT or FULL JOIN"); }
tolerance: %empty { $$ = NULL; } | NAME { EXPECT("TOLERANCE", $1, @1); } expr { $$ = $3; }
join_kind:
  JOIN             { $$ = TC_KEEPS_NEITHER; }
| LEFT_JOIN        { $$ = TC_KEEPS_LEFT; }
| RIGHT outer JOIN { $$ = TC_KEEPS_RIGHT; }
| FULL outer JOIN  { $$ = TC_KEEPS_BOTH; }
outer: %empty | NAME { EXPECT("OUTER", $1, @1); }
join_condition: ON expr { $$ = $2; } | USING '(' names ')' { MAKE($$, ROW, @1, "USING", $3); }
lateral: %empty { $$ = false; } | LATERAL { $$ = true; }
aliased:
  relation
| relation AS name new_names    { MAKE($$, ALIAS, @3, $3, tc_syntax_join(ONE($1), $4)); }
| relation bare_alias new_names { MAKE($$, ALIAS, @2, $2, tc_syntax_join(ONE($1), $3)); }

where: %empty { $$ = NULL; } | WHERE expr { $$ = $2; }

relation: plain_relation | subquery
plain_relation:
  named | string | call | table
| name '.' name { MAKE($$, NAME, @1, $3, NONE); $$->qualifier = $1; }
table:
  TABLE '(' relation ')'   { MAKE($$, TABLE, @1, NULL, ONE($3)); }
| TABLE '(' bare_query ')' { MAKE($$, TABLE, @1, NULL, ONE($3)); }

order_by: ORDER_BY sort_keys { $$ = $2; }
sort_keys: sort_key { $$ = ONE($1); } | sort_keys ',' sort_key { $$ = tc_syntax_append($1, $3); }
sort_key: expr descending nulls
    { MAKE($$, SORT_KEY, @1, NULL, ONE($1)); $$->sort.descending = $2; $$->sort.nulls = $3; }
descending: %empty { $$ = false; } | ASC { $$ = false; } | DESC { $$ = true; }
nulls:
  %empty      { $$ = TC_NULLS_DEFAULT; }
| NULLS_FIRST { $$ = TC_NULLS_FIRST; }
| NULLS_LAST  { $$ = TC_NULLS_LAST; }

limits: %empty { $$ = (tc_limit_syntax){0}; } | some_limits
some_limits:
  limit             { $$ = (tc_limit_syntax){$1, NULL}; }
| limit OFFSET expr { $$ = (tc_limit_syntax){$1, $3}; }
| OFFSET expr       { $$ = (tc_limit_syntax){NULL, $2}; }
| OFFSET expr limit { $$ = (tc_limit_syntax){$3, $2}; }
limit: LIMIT expr { $$ = $2; } | LIMIT ALL { $$ = NULL; }

/* Windows. Of a frame's words only the first is a keyword, and only inside a window's parentheses.
 * UNBOUNDED and CURRENT are read as names. */

windows: %empty { $$ = NONE; } | WINDOW named_windows { $$ = $2; }
named_windows:
  named_window                   { $$ = ONE($1); }
| named_windows ',' named_window { $$ = tc_syntax_append($1, $3); }
named_window: name AS window { MAKE($$, ALIAS, @1, $1, ONE($3)); }
window:
  '(' { parser->open_windows++; } window_name window_partition window_order frame ')' {
    parser->open_windows--;
    SET($$, tc_syntax_window(parser, @1, (tc_window_syntax){$3, $4, $5, $6}));
  }
window_name: %empty { $$ = NULL; } | bare_alias { MAKE($$, NAME, @1, $1, NONE); }
window_partition: %empty { $$ = NONE; } | PARTITION_BY exprs { $$ = $2; }
window_order: %empty { $$ = NONE; } | order_by
frame:
  %empty                                  { $$ = (tc_frame_syntax){0}; }
| FRAME_UNIT frame_extent frame_exclusion { $$ = $2; $$.unit = $1; $$.exclusion = $3; }
frame_extent:
  frame_bound                         { $$ = (tc_frame_syntax){.start = $1}; }
| BETWEEN frame_bound AND frame_bound { $$ = (tc_frame_syntax){.start = $2, .end = $4}; }
frame_bound: value NAME { if (!tc_syntax_bound(parser, $1, $2, @2, &$$)) YYABORT; }
frame_exclusion:
  %empty { $$ = TC_EXCLUDES_NO_OTHERS; }
| NAME name
    { EXPECT("EXCLUDE", $1, @1); if (!tc_syntax_exclusion(parser, $2, "", @2, &$$)) YYABORT; }
| NAME name NAME
    { EXPECT("EXCLUDE", $1, @1); if (!tc_syntax_exclusion(parser, $2, $3, @2, &$$)) YYABORT; }
filtered_call:
  call
| call FILTER '(' WHERE expr ')' { $$ = $1; $$->call.filter = $5; }
| call NULLS_THEN_OVER           { $$ = $1; $$->call.nulls = tc_syntax_null_treatment($2); }

/* Calls. Scalar and table functions share one form, and the binder tells them apart. It also
 * takes the `b` of PARTITION BY a, b, which is read here as another argument. */

call:
  name '(' ')'           { MAKE($$, CALL, @1, $1, NONE); }
| name '(' arguments ')' { MAKE($$, CALL, @1, $1, $3); }
| qualified_name '(' ')'           { MAKE($$, CALL, @1, $1, NONE); }
| qualified_name '(' arguments ')' { MAKE($$, CALL, @1, $1, $3); }
| name '(' DISTINCT arguments ')' { MAKE($$, CALL, @1, $1, $4); $$->call.is_distinct = true; }
| name '(' arguments NULLS_THEN_END ')'
    { MAKE($$, CALL, @1, $1, $3); $$->call.nulls = tc_syntax_null_treatment($4); }
| name '(' '*' ')'       { MAKE($$, STAR, @3, NULL, NONE); MAKE($$, CALL, @1, $1, ONE($$)); }
| ROLLUP '(' expr ')'    { MAKE($$, CALL, @1, "rollup", ONE($3)); }

ordered_set_call: call WITHIN_GROUP '(' ORDER_BY sort_key ')'
    { EXTEND($$ = $1, $5); $$->call.is_ordered_set = true; }

qualified_name: name '.' name { SET($$, tc_syntax_print(parser, "%s.%s", $1, $3)); }

arguments: argument { $$ = ONE($1); } | arguments ',' argument { $$ = tc_syntax_append($1, $3); }
argument:
  expr partition_by argument_order {
    $$ = $1;
    if ($2.count || $3) {
        MAKE($$, ARGUMENT, @1, NULL, ONE($1));
        $$->argument.partition_by = $2.first;
        $$->argument.order_by = $3;
    }
  }
| expr DESC nulls /* a later key of an aggregate's ORDER BY, as is the next */
    { MAKE($$, SORT_KEY, @1, NULL, ONE($1)); $$->sort.descending = true; $$->sort.nulls = $3; }
| expr ASC nulls { MAKE($$, SORT_KEY, @1, NULL, ONE($1)); $$->sort.nulls = $3; }
| option partition_by argument_order
    { $$ = $1; $$->argument.partition_by = $2.first; $$->argument.order_by = $3; }

partition_by:
  %empty                     { $$ = NONE; }
| PARTITION_BY named         { $$ = ONE($2); }
| PARTITION_BY '(' names ')' { $$ = $3; }
argument_order: %empty { $$ = NULL; } | ORDER_BY sort_key { $$ = $2; }

/* Expressions, with PostgreSQL's precedence. A `value` is one without conditions outside
 * parentheses, so that the AND of BETWEEN is its own. */

exprs: expr { $$ = ONE($1); } | exprs ',' expr { $$ = tc_syntax_append($1, $3); }

expr:
  value
| expr OR expr                   { SET($$, tc_syntax_chain(parser, TC_SYNTAX_OR, $1, $3)); }
| expr AND expr                  { SET($$, tc_syntax_chain(parser, TC_SYNTAX_AND, $1, $3)); }
| NOT expr                       { MAKE($$, OPERATOR, @1, "NOT", ONE($2)); }
| expr comparison expr %prec '=' { MAKE($$, OPERATOR, @2, $2, TWO($1, $3)); }
| expr IS not NULL               { MAKE($$, OPERATOR, @2, "IS NULL", ONE($1)); NOT_IF($3, $$); }
| expr IS not TRUE               { MAKE($$, OPERATOR, @2, "IS TRUE", ONE($1)); NOT_IF($3, $$); }
| expr IS not FALSE              { MAKE($$, OPERATOR, @2, "IS FALSE", ONE($1)); NOT_IF($3, $$); }
| expr IS not DISTINCT_FROM expr
    { MAKE($$, OPERATOR, @2, "IS DISTINCT FROM", TWO($1, $5)); NOT_IF($3, $$); }
| expr between value AND value { MAKE($$, BETWEEN, @2, NULL, THREE($1, $3, $5)); NOT_IF($2, $$); }
| expr in '(' exprs ')' { MAKE($$, IN, @2, NULL, tc_syntax_join(ONE($1), $4)); NOT_IF($2, $$); }
| expr in subquery      { MAKE($$, IN_QUERY, @2, "=", TWO($1, $3)); NOT_IF($2, $$); }
| expr comparison ALL subquery { SET($$, tc_syntax_compare_all(parser, @2, $2, $1, $4)); }
| expr comparison ALL '(' expr ')' {
    if (strcmp($2, "<>") != 0)
        REFUSE(@5, "a comparison other than <> with ALL of an array");
    MAKE($$, CALL, @3, "all", ONE($5));
    MAKE($$, OPERATOR, @2, $2, TWO($1, $$));
  }
| expr comparison ANY subquery { MAKE($$, IN_QUERY, @2, $2, TWO($1, $4)); }
| expr LIKE pattern     { MAKE($$, OPERATOR, @2, "LIKE", TWO($1, $3)); }
| expr ILIKE pattern    { MAKE($$, OPERATOR, @2, "ILIKE", TWO($1, $3)); }
| expr NOT_LIKE pattern { MAKE($$, OPERATOR, @2, "LIKE", TWO($1, $3)); NOT_IF(true, $$); }
| expr NOT_ILIKE pattern { MAKE($$, OPERATOR, @2, "ILIKE", TWO($1, $3)); NOT_IF(true, $$); }

pattern: value | value ESCAPE value { MAKE($$, OPERATOR, @2, "ESCAPE", TWO($1, $3)); }
not: %empty { $$ = false; } | NOT { $$ = true; }
between: BETWEEN { $$ = false; } | NOT_BETWEEN { $$ = true; }
in: IN { $$ = false; } | NOT_IN { $$ = true; }
comparison:
  '=' { $$ = "="; } | "<>" { $$ = "<>"; }
| '<' { $$ = "<"; } | "<=" { $$ = "<="; }
| '>' { $$ = ">"; } | ">=" { $$ = ">="; }

value:
  named | string | filtered_call | table
| subquery %prec SIGN
| ordered_set_call
| ordered_set_call FILTER '(' WHERE expr ')' { $$ = $1; $$->call.filter = $5; }
| filtered_call OVER window { $$ = $1; $$->call.over = $3; }
| filtered_call OVER named  { $$ = $1; $$->call.over = $3; }
| name '.' name            { MAKE($$, NAME, @1, $3, NONE); $$->qualifier = $1; }
| NULL                     { MAKE($$, NULL, @1, NULL, NONE); }
| NUMBER                   { MAKE($$, NUMBER, @1, $1, NONE); }
| PARAMETER                { SET($$, tc_syntax_parameter(parser, @1, $1)); }
| TRUE                     { SET($$, tc_syntax_literal(parser, @1, "boolean", "true")); }
| FALSE                    { SET($$, tc_syntax_literal(parser, @1, "boolean", "false")); }
| DURATION                 { SET($$, tc_syntax_literal(parser, @1, "interval", $1)); }
| TIMESTAMP                { SET($$, tc_syntax_literal(parser, @1, NULL, $1)); }
| type_name string         { MAKE($$, CAST, @1, $1, ONE($2)); }
| type_name STRING UNIT    { SET($$, tc_syntax_interval(parser, @1, $2, $3)); }
| NILADIC                  { MAKE($$, CALL, @1, $1, NONE); }
| '(' expr ')'             { $$ = $2; }
| '(' expr ',' exprs ')'   { MAKE($$, ROW, @1, NULL, tc_syntax_join(ONE($2), $4)); }
| EXISTS subquery          { MAKE($$, EXISTS, @1, "exists", ONE($2)); }
| '(' expr ')' '.' name    { SET($$, tc_syntax_field(parser, $2, $5)); }
| value "::" type %prec ')' { MAKE($$, CAST, @2, $3, ONE($1)); }
| CAST '(' expr AS type ')' { MAKE($$, CAST, @1, $5, ONE($3)); }
| name '(' expr AS type ')'
    { EXPECT("TRY_CAST", $1, @1); MAKE($$, CAST, @1, $5, ONE($3)); $$->is_tried = true; }
| '~' value                { MAKE($$, OPERATOR, @1, "~", ONE($2)); }
| value '~' value          { MAKE($$, OPERATOR, @2, "~", TWO($1, $3)); }
| value OPERATOR value     { MAKE($$, OPERATOR, @2, $2, TWO($1, $3)); }
| '+' value %prec SIGN     { MAKE($$, OPERATOR, @1, "+", ONE($2)); }
| '-' value %prec SIGN     { SET($$, tc_syntax_negate(parser, @1, $2)); }
| value '+' value          { MAKE($$, OPERATOR, @2, "+", TWO($1, $3)); }
| value '-' value          { MAKE($$, OPERATOR, @2, "-", TWO($1, $3)); }
| value '*' value          { MAKE($$, OPERATOR, @2, "*", TWO($1, $3)); }
| value '/' value          { MAKE($$, OPERATOR, @2, "/", TWO($1, $3)); }
| value '%' value          { MAKE($$, OPERATOR, @2, "%", TWO($1, $3)); }
| value '^' value          { MAKE($$, OPERATOR, @2, "power", TWO($1, $3)); }
| value "||" value         { MAKE($$, OPERATOR, @2, "||", TWO($1, $3)); }
| value "&&" value         { MAKE($$, OPERATOR, @2, "&&", TWO($1, $3)); }
| value "<->" value        { MAKE($$, OPERATOR, @2, "<->", TWO($1, $3)); }
| value "->" value         { MAKE($$, OPERATOR, @2, "->", TWO($1, $3)); }
| value "->>" value        { MAKE($$, OPERATOR, @2, "->>", TWO($1, $3)); }
| value '[' expr ']'       { MAKE($$, OPERATOR, @2, "[]", TWO($1, $3)); }
| ARRAY exprs ']'          { MAKE($$, OPERATOR, @1, "ARRAY[...]", $2); }
| ARRAY_QUERY subquery     { MAKE($$, CALL, @1, "array", ONE($2)); }
| ARRAY ']'                { MAKE($$, OPERATOR, @1, "ARRAY[...]", NONE); }
| value AT_TIME_ZONE value { MAKE($$, CALL, @2, "timezone", TWO($3, $1)); }
| CASE whens case_else END { MAKE($$, CASE, @1, NULL, tc_syntax_append($2, $3)); }
| CASE expr whens case_else END
    { MAKE($$, SIMPLE_CASE, @1, NULL, tc_syntax_append(tc_syntax_join(ONE($2), $3), $4)); }
| EXTRACT '(' name FROM expr ')'
    { MAKE($$, STRING, @3, $3, NONE); MAKE($$, CALL, @1, "extract", TWO($$, $5)); }
| EXTRACT '(' string FROM expr ')' { MAKE($$, CALL, @1, "extract", TWO($3, $5)); }
| SUBSTRING '(' exprs ')'          { MAKE($$, CALL, @1, "substring", $3); }
| SUBSTRING '(' expr FROM expr ')' { MAKE($$, CALL, @1, "substring", TWO($3, $5)); }
| SUBSTRING '(' expr FROM expr FOR expr ')' { MAKE($$, CALL, @1, "substring", THREE($3, $5, $7)); }
| SUBSTRING '(' expr FOR expr ')'
    { MAKE($$, NUMBER, @4, "1", NONE); MAKE($$, CALL, @1, "substring", THREE($3, $$, $5)); }
| TRIM '(' exprs ')'                    { MAKE($$, CALL, @1, "btrim", $3); }
| TRIM '(' expr FROM expr ')'           { MAKE($$, CALL, @1, "btrim", TWO($5, $3)); }
| TRIM '(' TRIM_SIDE expr ')'           { MAKE($$, CALL, @1, $3, ONE($4)); }
| TRIM '(' TRIM_SIDE FROM expr ')'      { MAKE($$, CALL, @1, $3, ONE($5)); }
| TRIM '(' TRIM_SIDE expr FROM expr ')' { MAKE($$, CALL, @1, $3, TWO($6, $4)); }

whens:
  WHEN expr THEN expr       { $$ = TWO($2, $4); }
| whens WHEN expr THEN expr { $$ = tc_syntax_join($1, TWO($3, $5)); }
case_else: %empty { MAKE($$, NULL, @$, NULL, NONE); } | ELSE expr { $$ = $2; }

/* Names. */

type: plain_type | type '[' ']' { SET($$, tc_syntax_print(parser, "%.70s[]", $1)); }
plain_type:
  type_name
| type_name '(' NUMBER ')'            { SET($$, tc_syntax_print(parser, "%s(%s)", $1, $3)); }
| type_name '(' NUMBER ')' TYPE_ZONE  { SET($$, tc_syntax_print(parser, "%s %s(%s)", $1, $5, $3)); }
| type_name '(' NUMBER ',' NUMBER ')' { SET($$, tc_syntax_print(parser, "%s(%s,%s)", $1, $3, $5)); }
type_name: NAME | LONG_TYPE

string: STRING { MAKE($$, STRING, @1, $1, NONE); }
named: name { MAKE($$, NAME, @1, $1, NONE); }
names: named { $$ = ONE($1); } | names ',' named { $$ = tc_syntax_append($1, $3); }
new_names: %empty { $$ = NONE; } | '(' names ')' { $$ = $2; }

bare_alias: NAME | COPY | SET | DESCRIBE | EXPLAIN | LOCATION
name: bare_alias | ESCAPE | END | OFFSET | ASC | DESC | JOIN | NATURAL | ON | CLAUSE_WORD
| RIGHT | FULL | EXCEPT | INTERSECT
| OVER | WINDOW | QUALIFY | FRAME_UNIT | RETURNING

%%

/* The tokens of a whole family are reported as one: "an expression", "a name", "an operator". */
static int yyreport_syntax_error(const yypcontext_t *context, tc_parser *parser)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    bool allowed[YYNTOKENS] = {false};
    const int symbol_count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    for (int i = 0; i < symbol_count; i++)
        allowed[symbols[i]] = true;
    /* These are allowed in more places than they are of use. */
    allowed[YYSYMBOL_AS] &= !allowed[YYSYMBOL_PARTITION_BY];
    allowed[YYSYMBOL_STAR_EXCLUDE] = false;

    static const struct {
        const char *name;
        yysymbol_kind_t telltale;
        const char *members;
    } families[] = {
        {"an expression", YYSYMBOL_CASE,
         "|a name|a word|a string|a number|a duration|a timestamp|a type|CURRENT_DATE|DESCRIBE|"
         "COPY|SET|a parameter|RIGHT|FULL|EXCEPT|INTERSECT|EXISTS|ANY|"
         "EXPLAIN|LOCATION|END|OFFSET|ASC|DESC|JOIN|NATURAL|ON|CASE|CAST|EXTRACT|FALSE|TRUE|NOT|NULL|SUBSTRING|"
         "OVER|WINDOW|QUALIFY|RETURNING|ROWS, RANGE, GROUPS|DISTINCT ON|"
         "DISTINCT|ROLLUP|CUBE|GROUPING SETS|TABLE|TRIM|ARRAY[|ARRAY(|ESCAPE|'('|'+'|'-'|'~'|"},
        {"a name", YYSYMBOL_CLAUSE_WORD,
         "|RIGHT|FULL|EXCEPT|INTERSECT|ESCAPE"
         "|a name|a word|COPY|SET|DESCRIBE|EXPLAIN|LOCATION|END|OFFSET|ASC|DESC|JOIN|NATURAL|ON|"
         "OVER|WINDOW|QUALIFY|RETURNING|ROWS, RANGE, GROUPS|"},
        {"a type", YYSYMBOL_LONG_TYPE, "|a name|a type|"},
        {"an alias", YYSYMBOL_NAME, "|a name|AS|COPY|SET|DESCRIBE|EXPLAIN|LOCATION|"},
        {"an operator", YYSYMBOL_CONCAT,
         "|'+'|'-'|'*'|'/'|'%'|'^'|'<'|'>'|'='|<=|>=|<>|::||||=>|'.'|'('|a string|a unit|AND|OR|IS|"
         "IN|NOT IN|BETWEEN|NOT BETWEEN|LIKE|NOT LIKE|ILIKE|NOT ILIKE|AT TIME ZONE|->|->>|'['|"
         "'~'|an operator's sign|WITHIN GROUP|ESCAPE|"
         "&&|<->|FILTER|OVER|IGNORE NULLS|IGNORE NULLS OVER|"},
    };
    const char *expected[YYNTOKENS];
    size_t count = 0;
    for (size_t f = 0; f < TC_COUNT(families); f++) {
        if (!allowed[families[f].telltale])
            continue;
        expected[count++] = families[f].name;
        for (int i = 0; i < symbol_count; i++) {
            char member[32];
            snprintf(member, sizeof member, "|%s|", yysymbol_name(symbols[i]));
            allowed[symbols[i]] &= !strstr(families[f].members, member);
        }
    }
    for (int i = 0; i < symbol_count; i++)
        if (allowed[symbols[i]])
            expected[count++] = yysymbol_name(symbols[i]);
    tc_parser_reject(parser, expected, count);
    return 0;
}
