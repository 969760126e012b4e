#include "session/commands/listing.h"

#include "data/batch/builder.h"

void tc_listing_add(tc_listing *listing, const char *text, size_t length)
{
    listing->cells.memory = listing->context->memory;
    tc_buffer_append(&listing->cells, text ? text : "", text ? strnlen(text, length) : 0);
    tc_buffer_append(&listing->cells, "", 1);
}

void tc_listing_add_lines(tc_listing *listing, const tc_buffer *text)
{
    listing->cells.failed |= text->failed;
    for (size_t at = 0; at < text->length;) {
        const size_t length = strcspn(text->data + at, "\n");
        tc_listing_add(listing, text->data + at, length);
        at += length + 1;
    }
}

static tc_status build_rows(const tc_listing *listing, tc_builder *rows, tc_error *err)
{
    TC_TRY(tc_buffer_check(&listing->cells, err));
    TC_TRY(tc_builder_init(rows, listing->context->memory, listing->schema, err));
    for (size_t at = 0; at < listing->cells.length; rows->batch.rows++) {
        const size_t row = rows->batch.rows;
        TC_TRY(tc_builder_reserve(rows, row + 1, err));
        for (size_t column = 0; column < rows->batch.width; column++) {
            const char *cell = listing->cells.data + at;
            ((tc_string *)rows->batch.columns[column].values)[row] =
                tc_string_borrow(cell, strlen(cell));
            if (!cell[0] && !listing->keeps_empty)
                tc_builder_put_null(rows, column, row);
            at += strlen(cell) + 1;
        }
    }
    return TC_OK;
}

tc_status tc_listing_finish(tc_listing *listing, tc_result_handler handler, void *self,
                            tc_error *err)
{
    tc_builder rows = {0};
    tc_result result = {.context = listing->context, .is_text = listing->is_text};
    tc_status status = build_rows(listing, &rows, err);
    if (status == TC_OK)
        status =
            tc_spool_of_batch(listing->context, listing->schema, &rows.batch, &result.rows, err);
    if (status == TC_OK)
        status = handler(self, &result, err);
    tc_spool_destroy(result.rows);
    tc_builder_release(&rows);
    tc_buffer_release(&listing->cells);
    return status;
}
