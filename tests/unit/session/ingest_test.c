/* Fails each allocation of a message in turn. Its points are stored all or not at all, and none is
 * taken for a bad one. */
#include "session/ingest/ingest.h"

#include "formats/line_protocol/parser.h"
#include "harness.h"
#include "sql_database.h"

#define TOTALS "SELECT count(*), sum(v), (SELECT sum(n) FROM totals) FROM t"

static tc_status ingest(const tc_buffer *text, int64_t allowed, tc_ingest_outcome *out)
{
    tc_session *session;
    tc_line_parser lines;
    tc_ingestion ingestion = {.reader = &lines.reader};
    REQUIRE_OK(test_open_session(&session));
    tc_line_parser_init(&lines, test_context->memory, text->data, text->length, 1);
    tc_memory_fail_after(test_context->memory, allowed);
    const tc_status status = tc_session_ingest(session, &ingestion, &test_error);
    tc_memory_fail_after(test_context->memory, -1);
    tc_line_parser_release(&lines);
    tc_session_destroy(session);
    *out = ingestion.outcome;
    return status;
}

static void fail_each_allocation(const char *lines, const char *expected)
{
    const test_answer before = test_ask(TOTALS);
    tc_buffer text = {.memory = test_context->memory};
    tc_ingest_outcome outcome;
    tc_buffer_add(&text, lines);
    int64_t allowed = 0;
    for (tc_status status; (status = ingest(&text, allowed, &outcome)) != TC_OK; allowed++)
        REQUIRE(status == TC_ERR_MEMORY && test_answers_equal(test_ask(TOTALS), before));
    CU_ASSERT(allowed > 0 && outcome.refused == 1);
    CU_ASSERT_STRING_EQUAL(test_ask(TOTALS).text, expected);
    tc_buffer_release(&text);
}

TEST(a_message_is_stored_whole_or_not_at_all)
{
    test_start_afresh("CREATE TABLE t (time TIMESTAMP_NS PRIMARY KEY, v DECIMAL(4,1));"
                      "CREATE CONTINUOUS VIEW totals AS SELECT count(*) AS n FROM t");
    fail_each_allocation("t,k=a\\ b v=1 1\nt,k=a\\ b v=-2i,s=\"x\" 1\nu w=1 1\nt v=0.25 2\nt v=5 2",
                         "2 3.0 2 ");
    fail_each_allocation("t v=6.5 2\nt v=t 3\nu w=2 2\nt v=1 3", "3 5.5 3 ");
}
