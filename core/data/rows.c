#include "data/rows.h"

#include "data/numeric/decimal.h"
#include "data/value.h"

tc_status tc_source_visit(tc_context *context, tc_source *source, tc_rows_visitor visit, void *self,
                          tc_error *err)
{
    tc_cursor *cursor = NULL;
    tc_status status = source->open_cursor(source, &cursor, err);
    for (const tc_batch *rows; status == TC_OK;) {
        if ((status = cursor->next(cursor, &rows, err)) != TC_OK || !rows)
            break;
        if ((status = tc_context_check(context, err)) == TC_OK)
            status = visit(self, rows, err);
    }
    tc_cursor_destroy(cursor);
    return status;
}

tc_status tc_rows_visit(tc_context *context, const tc_rows *rows, tc_rows_visitor visit, void *self,
                        tc_error *err)
{
    tc_source *source;
    TC_TRY(rows->open(rows->self, &source, err));
    const tc_status status = tc_source_visit(context, source, visit, self, err);
    tc_source_destroy(source);
    return status;
}

long double tc_number_at(const tc_vector *column, size_t row)
{
    const tc_value value = tc_value_at(column, row);
    if (tc_type_of(value.type)->family == TC_FAMILY_DECIMAL)
        return tc_decimal_to_double(value.type, &value.as);
    if (tc_type_of(value.type)->family != TC_FAMILY_FLOAT)
        return (long double)tc_value_integer(&value);
    return value.type.id == TC_TYPE_REAL ? value.as.real : value.as.float64;
}
