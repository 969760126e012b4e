#include "output/rows.h"

tc_status tc_rows_visit(tc_context *context, const tc_rows *rows, tc_rows_visitor visit, void *self,
                        tc_error *err)
{
    tc_source *source = NULL;
    tc_cursor *cursor = NULL;
    tc_status status = rows->open(rows->self, &source, err);
    if (status == TC_OK)
        status = source->open_cursor(source, &cursor, err);
    while (status == TC_OK) {
        const tc_batch *batch = NULL;
        status = cursor->next(cursor, &batch, err);
        if (status != TC_OK || !batch)
            break;
        status = visit(self, batch, err);
        if (status == TC_OK)
            status = tc_context_check(context, err);
    }
    tc_cursor_destroy(cursor);
    tc_source_destroy(source);
    return status;
}
