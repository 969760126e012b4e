#include "session/commands/cursors.h"

#include <strings.h>

#include "base/text/names.h"
#include "data/batch/schema_copy.h"
#include "data/numeric/number.h"
#include "exec/spill/spool_move.h"
#include "session/session_state.h"
#include "sql/parse.h"

static tc_sql_cursor **find_link(tc_session *session, const char *name)
{
    tc_sql_cursor **link = &session->cursors;
    while (*link && !tc_names_match((*link)->name, name))
        link = &(*link)->next;
    return link;
}

static void destroy(tc_sql_cursor *cursor)
{
    tc_arena arena = cursor->arena;
    tc_spool_reader_destroy(cursor->reader);
    tc_spool_destroy(cursor->rows);
    tc_arena_release(&arena);
}

static void close_cursor(tc_session *session, tc_sql_cursor **link)
{
    tc_sql_cursor *closed = *link;
    *link = closed->next;
    session->cursor_count--;
    destroy(closed);
}

void tc_cursors_close_from(tc_session *session, uint64_t number)
{
    while (session->cursors && session->cursors->number >= number)
        close_cursor(session, &session->cursors);
}

void tc_cursors_end_transaction(tc_session *session)
{
    for (tc_sql_cursor **link = &session->cursors; *link;) {
        if ((*link)->is_holdable)
            link = &(*link)->next;
        else
            close_cursor(session, link);
    }
}

const tc_schema *tc_session_cursor_columns(tc_session *session, const char *name)
{
    const tc_sql_cursor *cursor = *find_link(session, name);
    return cursor ? tc_spool_schema(cursor->rows) : NULL;
}

static tc_status refuse(tc_sqlstate sqlstate, const tc_syntax *at, const char *why, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_QUERY, sqlstate, "%s", why);
    err->sql_position = at->position;
    return TC_ERR_QUERY;
}

static tc_status find(tc_session *session, const tc_syntax *name, tc_sql_cursor ***out,
                      tc_error *err)
{
    *out = find_link(session, name->text);
    if (**out)
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_CURSOR_NAME, "there is no cursor \"%s\"",
                    name->text);
    err->sql_position = name->position;
    return TC_ERR_QUERY;
}

tc_status tc_run_close(tc_session *session, const tc_statement *statement, tc_error *err)
{
    tc_sql_cursor **link;
    if (!statement->subject) {
        tc_cursors_close_from(session, 0);
        return TC_OK;
    }
    TC_TRY(find(session, statement->subject, &link, err));
    close_cursor(session, link);
    return TC_OK;
}

static bool take(const tc_syntax **words, const char *word)
{
    const bool matches =
        *words && (*words)->kind == TC_SYNTAX_NAME && strcasecmp((*words)->text, word) == 0;
    if (matches)
        *words = (*words)->next;
    return matches;
}

static tc_status read_options(const tc_statement *statement, tc_sql_cursor *out, tc_error *err)
{
    const tc_syntax *words = statement->clauses.first;
    bool is_sound = true;
    out->is_scrollable = true;
    while (is_sound && !take(&words, "CURSOR")) {
        if (take(&words, "BINARY"))
            return refuse(TC_SQLSTATE_FEATURE_NOT_SUPPORTED, statement->subject,
                          "a BINARY cursor is not supported", err);
        const bool is_negated = take(&words, "NO");
        out->is_scrollable &= !is_negated;
        is_sound = take(&words, "SCROLL") ||
                   (!is_negated && (take(&words, "INSENSITIVE") || take(&words, "ASENSITIVE")));
    }
    out->is_holdable = take(&words, "WITH");
    if (out->is_holdable || take(&words, "WITHOUT"))
        is_sound &= take(&words, "HOLD");
    if (is_sound && !words)
        return TC_OK;
    return refuse(TC_SQLSTATE_SYNTAX_ERROR, words ? words : statement->subject,
                  "syntax error: write DECLARE name [[NO] SCROLL] CURSOR [WITH HOLD] FOR query",
                  err);
}

static tc_status keep_rows(void *self, const tc_result *result, tc_error *err)
{
    tc_sql_cursor *cursor = self;
    const tc_schema *columns = tc_schema_copy(tc_spool_schema(result->rows), &cursor->arena, err);
    if (!columns)
        return TC_ERR_MEMORY;
    cursor->context = tc_context_apart(result->context);
    cursor->context.deadline = 0;
    TC_TRY(tc_spool_move(result->rows, &cursor->context, columns, &cursor->rows, err));
    if (!tc_memory_can_hold(cursor->context.memory, 0))
        TC_TRY(tc_spool_evict(cursor->rows, err));
    return tc_spool_reader_create(cursor->rows, NULL, 0, &cursor->reader, err);
}

static tc_status fill(tc_session *session, const tc_script *script, const tc_statement *statement,
                      tc_session_request request, tc_sql_cursor *cursor, tc_error *err)
{
    const char *name = statement->subject->text;
    size_t length;
    const char *sql = tc_sql_statement_text(script->sql, statement, &length);
    TC_TRY(read_options(statement, cursor, err));
    if (!cursor->is_holdable && !session->tables.store.write_set) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_NO_ACTIVE_SQL_TRANSACTION,
                        "a cursor exists only between BEGIN and COMMIT");
        tc_error_hint(err, "begin a transaction, or declare it WITH HOLD");
        return TC_ERR_QUERY;
    }
    if (!(cursor->name = tc_arena_string(&cursor->arena, name, strlen(name), err)) ||
        !(cursor->sql = tc_arena_string(&cursor->arena, sql, length, err)))
        return TC_ERR_MEMORY;
    const tc_statement query = tc_inner_query(statement, statement->source);
    tc_outcome outcome;
    request.handler = keep_rows;
    request.self = cursor;
    return tc_session_execute(session, script, &query, &request, &outcome, err);
}

tc_status tc_run_declare_cursor(tc_session *session, const tc_script *script,
                                const tc_statement *statement, const tc_session_request *request,
                                tc_error *err)
{
    if (*find_link(session, statement->subject->text))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_DUPLICATE_CURSOR,
                          "cursor \"%s\" already exists", statement->subject->text);
    if (session->cursor_count == TC_MAX_CURSORS)
        return tc_fail(err, TC_ERR_LIMIT, "a session can have at most %d cursors", TC_MAX_CURSORS);
    tc_arena arena = {.memory = session->context.memory};
    tc_sql_cursor *cursor = tc_arena_alloc(&arena, 1, sizeof *cursor, err);
    if (!cursor)
        return TC_ERR_MEMORY;
    cursor->arena = arena;
    const tc_status status = fill(session, script, statement, *request, cursor, err);
    if (status != TC_OK) {
        destroy(cursor);
        return status;
    }
    cursor->created = session->context.now;
    cursor->number = session->declared_cursors++;
    cursor->next = session->cursors;
    session->cursors = cursor;
    session->cursor_count++;
    return TC_OK;
}

/* A FETCH visits the positions from `first` to `last`, and stays there. They may lie beyond the
 * rows. */
typedef struct {
    int64_t first, last;
} visit;

/* A count that is larger than `most` goes no further than that. */
static bool take_count(const tc_syntax **words, int64_t most, bool allows_all, int64_t *out)
{
    const tc_syntax *word = *words;
    if (word && word->kind == TC_SYNTAX_STAR && allows_all)
        *out = most;
    else if (!word || word->kind != TC_SYNTAX_NUMBER ||
             !tc_parse_int64(word->text, strlen(word->text), out))
        return false;
    *out = TC_MAX(-most, TC_MIN(*out, most));
    *words = word->next;
    return true;
}

static tc_status read_direction(const tc_statement *statement, int64_t position, int64_t end,
                                visit *out, tc_error *err)
{
    const tc_syntax *words = statement->clauses.first;
    bool is_sound = true;
    int64_t count = 1;
    if (take(&words, "FIRST")) {
        *out = (visit){1, 1};
    } else if (take(&words, "LAST")) {
        *out = (visit){end - 1, end - 1};
    } else if (take(&words, "ABSOLUTE")) {
        is_sound = take_count(&words, end, false, &count);
        out->first = out->last = count < 0 ? end + count : count;
    } else if (take(&words, "RELATIVE")) {
        is_sound = take_count(&words, end, false, &count);
        out->first = out->last = position + count;
    } else {
        if (take(&words, "PRIOR")) {
            count = -1;
        } else if (!take(&words, "NEXT")) {
            const bool goes_back = !take(&words, "FORWARD") && take(&words, "BACKWARD");
            (void)take_count(&words, end, true, &count);
            count = goes_back ? -count : count;
        }
        *out = (visit){position + (count > 0) - (count < 0), position + count};
    }
    (void)(take(&words, "FROM") || take(&words, "IN"));
    if (is_sound && !words)
        return TC_OK;
    return refuse(TC_SQLSTATE_SYNTAX_ERROR, words ? words : statement->subject,
                  "syntax error: expected a direction such as NEXT, ALL, 100 or ABSOLUTE 5", err);
}

tc_status tc_cursor_motion_of(const tc_statement *statement, uint64_t row_count, int64_t position,
                              bool is_scrollable, tc_cursor_motion *out, tc_error *err)
{
    const int64_t end = (int64_t)row_count + 1;
    visit span;
    TC_TRY(read_direction(statement, position, end, &span, err));
    if (!is_scrollable && position > 0 && span.first <= position) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                        "cursor \"%s\" can only go forward", statement->subject->text);
        tc_error_hint(err, "declare it with SCROLL");
        return TC_ERR_QUERY;
    }
    const int64_t low = TC_MAX(TC_MIN(span.first, span.last), 1);
    const int64_t high = TC_MIN(TC_MAX(span.first, span.last), end - 1);
    const bool goes_back = span.last < span.first;
    *out = (tc_cursor_motion){(goes_back ? high : low) - 1, TC_MAX(high - low + 1, 0),
                              goes_back ? -1 : 1, TC_MAX(0, TC_MIN(span.last, end))};
    return TC_OK;
}

static tc_status copy_rows(tc_context *context, const tc_sql_cursor *cursor,
                           tc_cursor_motion motion, tc_builder *piece, tc_spool *to, tc_error *err)
{
    int64_t row = motion.first_row, count = motion.count;
    for (uint64_t position = 0; count > 0; position++) {
        uint32_t picks[1024];
        const tc_batch *batch;
        uint64_t first;
        size_t taken = 0;
        TC_TRY(tc_context_check(context, err));
        TC_TRY(tc_spool_read(cursor->reader, (uint64_t)row, &batch, &first, err));
        for (; count > 0 && taken < TC_COUNT(picks) && (uint64_t)row - first < batch->rows;
             count--, row += motion.step)
            picks[taken++] = (uint32_t)((uint64_t)row - first);
        TC_TRY(tc_builder_select(piece, batch, picks, taken, err));
        TC_TRY(tc_spool_append(to, position, &piece->batch, err));
    }
    tc_spool_seal(to);
    return TC_OK;
}

static tc_status send_rows(tc_session *session, const tc_sql_cursor *cursor,
                           tc_cursor_motion motion, const tc_session_request *request,
                           tc_error *err)
{
    const tc_schema *columns = tc_spool_schema(cursor->rows);
    tc_result result = {.context = &session->context};
    tc_builder piece;
    tc_status status = tc_builder_init(&piece, result.context->memory, columns, err);
    if (status == TC_OK)
        status = tc_spool_create(result.context, columns, &result.rows, err);
    if (status == TC_OK)
        status = copy_rows(result.context, cursor, motion, &piece, result.rows, err);
    tc_builder_release(&piece);
    if (status == TC_OK)
        status = request->handler(request->self, &result, err);
    tc_spool_destroy(result.rows);
    return status;
}

tc_status tc_run_fetch(tc_session *session, const tc_statement *statement,
                       const tc_session_request *request, uint64_t *row_count, tc_error *err)
{
    tc_sql_cursor **link;
    tc_cursor_motion motion;
    TC_TRY(find(session, statement->subject, &link, err));
    tc_sql_cursor *cursor = *link;
    TC_TRY(tc_cursor_motion_of(statement, tc_spool_rows(cursor->rows), cursor->position,
                               cursor->is_scrollable, &motion, err));
    if (statement->kind == TC_STATEMENT_FETCH)
        TC_TRY(send_rows(session, cursor, motion, request, err));
    cursor->position = motion.position;
    *row_count = (uint64_t)motion.count;
    return TC_OK;
}

/* As in PostgreSQL, a cursor that is not there has no columns yet. */
tc_status tc_describe_fetch(tc_session *session, const tc_statement *statement, tc_arena *arena,
                            const tc_schema **out, tc_error *err)
{
    const tc_schema *columns = tc_session_cursor_columns(session, statement->subject->text);
    return !columns || (*out = tc_schema_copy(columns, arena, err)) ? TC_OK : TC_ERR_MEMORY;
}
