/* The source and the cursors of an operator that works on its input a batch at a time, and keeps
 * the input's order and positions. Each cursor has a cursor of the input. */
#pragma once
#include "plan/plan.h"

typedef struct tc_streamed_operator tc_streamed_operator;

/* First member of an operator's source, if that needs more. */
typedef struct {
    tc_source base;
    const tc_streamed_operator *methods;
    tc_context *context;
    const tc_plan *node;
    tc_source *input;
} tc_streamed_source;

/* First member of an operator's cursor. */
typedef struct {
    tc_cursor base;
    const tc_streamed_source *source;
    tc_cursor *input;
    tc_batch output; /* with room for the node's columns */
} tc_streamed_cursor;

/* The operator's own members start zeroed, and are released also after a failure. */
struct tc_streamed_operator {
    size_t source_bytes, cursor_bytes;
    tc_status (*start_cursor)(tc_streamed_cursor *cursor, tc_error *err);
    tc_status (*next)(tc_cursor *cursor, const tc_batch **rows, tc_error *err);
    void (*release_cursor)(tc_streamed_cursor *cursor);
    void (*release_source)(tc_streamed_source *source); /* may be NULL */
};

/* Takes the input, also on failure. Caller owns *out. */
TC_MUST_CHECK tc_status tc_streamed_open(const tc_streamed_operator *methods, tc_context *context,
                                         const tc_plan *node, tc_source *input, tc_source **out,
                                         tc_error *err);

/* The input's next batch, whose position becomes the cursor's. */
TC_MUST_CHECK static inline tc_status tc_streamed_pull(tc_streamed_cursor *cursor,
                                                       const tc_batch **rows, tc_error *err)
{
    const tc_status status = cursor->input->next(cursor->input, rows, err);
    cursor->base.position = cursor->input->position;
    return status;
}
