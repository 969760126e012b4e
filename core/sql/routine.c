/* Finds the structure by its words, and hands each INSERT and condition to the SQL grammar. */
#include "sql/routine.h"

#include <assert.h>
#include <strings.h>

#include "base/buffer.h"
#include "sql/parser.h"

#define MAX_NESTING 100
#define SUPPORTED "an output function may use INSERT, IF, NEW, TG_ARGV, TG_NARGS and RETURN"

typedef struct {
    tc_lexeme word; /* the next one */
    char *const *arguments;
    size_t argument_count;
    int32_t position;
    tc_arena *arena;
    tc_error *err;
    tc_buffer sql;
} reader;

static void advance(reader *self)
{
    self->word = tc_lex(self->word.end);
}

static bool skip(reader *self, const char *word)
{
    const bool is_there = tc_lexeme_is(&self->word, word);
    if (is_there)
        advance(self);
    return is_there;
}

static int shown_length(const tc_lexeme *word)
{
    return (int)TC_MIN(word->end - word->start, 60);
}

static tc_status refuse(const reader *self, const char *feature, int length)
{
    tc_error_set_as(self->err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "%.*s is not supported in an output function", length, feature);
    tc_error_hint(self->err, SUPPORTED);
    return TC_ERR_QUERY;
}

static tc_status refuse_word(const reader *self)
{
    return refuse(self, self->word.start, shown_length(&self->word));
}

static tc_status complain(const reader *self, const char *wanted)
{
    if (self->word.kind == TC_LEXEME_END)
        return tc_fail(self->err, TC_ERR_SYNTAX, "the function's body ends before %s", wanted);
    return tc_fail(self->err, TC_ERR_SYNTAX,
                   "syntax error in the function at \"%.*s\": expected %s",
                   shown_length(&self->word), self->word.start, wanted);
}

static tc_status expect(reader *self, const char *word)
{
    return skip(self, word) ? TC_OK : complain(self, word);
}

/* TG_ARGV counts from 0. */
static void write_arguments(reader *self)
{
    tc_buffer_add(&self->sql, "(ARRAY[");
    for (size_t i = 0; i < self->argument_count; i++) {
        tc_buffer_add(&self->sql, i ? "," : "");
        tc_buffer_add_quoted(&self->sql, self->arguments[i], strlen(self->arguments[i]), '\'');
    }
    tc_buffer_add(&self->sql, skip(self, "[") ? "]::text[])[1 + " : "]::text[])");
}

static tc_status copy_word(reader *self, const tc_lexeme *before)
{
    const tc_lexeme word = self->word;
    const bool is_field = tc_lexeme_is(before, "."),
               is_bare = word.kind == TC_LEXEME_WORD && !is_field;
    const tc_lexeme after = tc_lex(word.end);
    if (is_bare && skip(self, "TG_ARGV"))
        write_arguments(self);
    else if (is_bare && skip(self, "TG_NARGS"))
        tc_buffer_printf(&self->sql, "%zu ", self->argument_count);
    else if (is_field && skip(self, "*"))
        tc_buffer_add(&self->sql, "\"*\" ");
    else if (is_bare &&
             (strncasecmp(word.start, "TG_", 3) == 0 || tc_lexeme_is(&word, "RETURNING") ||
              (tc_lexeme_is(&word, "OLD") && tc_lexeme_is(&after, "."))))
        return refuse_word(self);
    else {
        tc_buffer_append(&self->sql, word.start, (size_t)(after.start - word.start));
        advance(self);
    }
    return TC_OK;
}

/* Parses `prefix` and the text up to the word `end`, which may also stand in a CASE. */
static tc_status read_sql(reader *self, const char *prefix, const char *end,
                          const tc_statement **out)
{
    tc_lexeme before = {.start = prefix, .end = prefix};
    tc_buffer_clear(&self->sql);
    tc_buffer_add(&self->sql, prefix);
    for (int cases = 0; cases > 0 || !skip(self, end);) {
        const tc_lexeme word = self->word;
        if (word.kind == TC_LEXEME_FAULT)
            return tc_fail(self->err, TC_ERR_SYNTAX, "syntax error in the function: %s",
                           word.fault);
        if (word.kind == TC_LEXEME_END || tc_lexeme_is(&word, ";"))
            return complain(self, cases > 0 ? "END" : end);
        if (self->sql.length > TC_MAX_SQL_BYTES)
            break;
        if (!tc_lexeme_is(&before, "."))
            cases += tc_lexeme_is(&word, "CASE") - (cases > 0 && tc_lexeme_is(&word, "END"));
        TC_TRY(copy_word(self, &before));
        before = word;
    }
    TC_TRY(tc_buffer_check(&self->sql, self->err));
    return tc_sql_parse_at(self->sql.data, self->position, self->arena, out, self->err);
}

/* What it has beyond items and a WHERE; NULL if nothing. */
static const char *find_extra(const tc_query_syntax *query)
{
    return query->kind == TC_QUERY_UNION            ? "UNION"
           : query->from                            ? "SELECT with FROM"
           : query->with.count                      ? "WITH"
           : query->group_by.count || query->having ? "GROUP BY"
           : query->order_by.count                  ? "ORDER BY"
           : query->limit || query->offset          ? "LIMIT"
                                                    : NULL;
}

static tc_status read_block(reader *self, unsigned depth, const tc_action **out);

/* From after IF or ELSIF up to END IF. */
static tc_status read_if(reader *self, unsigned depth, tc_action *out)
{
    const tc_statement *select = NULL;
    if (depth > MAX_NESTING)
        return tc_fail_as(self->err, TC_ERR_LIMIT, TC_SQLSTATE_STATEMENT_TOO_COMPLEX,
                          "IF and ELSIF are nested more than %d deep", MAX_NESTING);
    TC_TRY(read_sql(self, "SELECT 1 WHERE ", "THEN", &select));
    assert(select);
    const char *extra = find_extra(select->subject->query);
    if (extra)
        return refuse(self, extra, (int)strlen(extra));
    *out = (tc_action){TC_ACTION_IF, .condition = select->subject->query->where};
    TC_TRY(read_block(self, depth + 1, &out->then));
    if (skip(self, "ELSE"))
        return read_block(self, depth + 1, &out->otherwise);
    if (!skip(self, "ELSIF") && !skip(self, "ELSEIF"))
        return TC_OK;
    tc_action *inner = tc_arena_alloc(self->arena, 1, sizeof *inner, self->err);
    out->otherwise = inner;
    return inner ? read_if(self, depth + 1, inner) : TC_ERR_MEMORY;
}

static tc_status read_action(reader *self, unsigned depth, tc_action *out)
{
    if (skip(self, "INSERT")) {
        TC_TRY(expect(self, "INTO"));
        TC_TRY(read_sql(self, "INSERT INTO ", ";", &out->insert));
        assert(out->insert);
        const char *extra =
            out->insert->on_conflict ? "ON CONFLICT" : find_extra(out->insert->source->query);
        return extra ? refuse(self, extra, (int)strlen(extra)) : TC_OK;
    }
    if (skip(self, "RETURN")) {
        out->kind = TC_ACTION_RETURN;
        if (!skip(self, "NEW") && !skip(self, "NULL"))
            return complain(self, "NEW or NULL");
    } else if (skip(self, "IF")) {
        TC_TRY(read_if(self, depth, out));
        TC_TRY(tc_lexeme_is(&self->word, "EXCEPTION") ? refuse_word(self) : expect(self, "END"));
        TC_TRY(expect(self, "IF"));
    } else {
        const tc_lexeme after = tc_lex(self->word.end);
        const bool assigns = after.kind != TC_LEXEME_END && strchr(":=.", *after.start);
        return self->word.kind != TC_LEXEME_WORD ? complain(self, "a statement or END")
               : assigns ? refuse(self, "assignment", (int)strlen("assignment"))
                         : refuse_word(self);
    }
    return expect(self, ";");
}

static tc_status read_block(reader *self, unsigned depth, const tc_action **out)
{
    static const char *const ends[] = {"END", "ELSE", "ELSIF", "ELSEIF"};
    for (*out = NULL;;) {
        for (size_t i = 0; i < TC_COUNT(ends); i++)
            if (tc_lexeme_is(&self->word, ends[i]))
                return TC_OK;
        if (skip(self, "NULL")) {
            TC_TRY(expect(self, ";"));
            continue;
        }
        tc_action *added = tc_arena_alloc(self->arena, 1, sizeof *added, self->err);
        if (!added)
            return TC_ERR_MEMORY;
        TC_TRY(read_action(self, depth, added));
        *out = added;
        out = &added->next;
    }
}

static tc_status read_body(reader *self, const tc_action **out)
{
    TC_TRY(tc_lexeme_is(&self->word, "DECLARE") ? refuse_word(self) : expect(self, "BEGIN"));
    TC_TRY(read_block(self, 0, out));
    TC_TRY(expect(self, "END"));
    skip(self, ";");
    return self->word.kind == TC_LEXEME_END ? TC_OK : complain(self, "the end");
}

tc_status tc_routine_parse(const char *body, char *const *arguments, size_t argument_count,
                           int32_t position, tc_arena *arena, const tc_action **out, tc_error *err)
{
    reader self = {
        tc_lex(body), arguments, argument_count, position, arena, err, .sql.memory = arena->memory};
    const tc_status status = read_body(&self, out);
    if (status != TC_OK)
        err->sql_position = position;
    tc_buffer_release(&self.sql);
    return status;
}
