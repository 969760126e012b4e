#include "exec/batch_rows.h"

/* With the largest work buffers, this guess shortens no batch. */
#define GUESSED_ROW_BYTES 512
#define FEWEST_ROWS 16

size_t tc_batch_rows_like(const tc_schema *schema, const tc_builder *sample,
                          const tc_context *context)
{
    const size_t most = tc_schema_batch_rows(schema, context);
    bool has_strings = false;
    for (size_t i = 0; i < schema->count; i++)
        has_strings |= tc_type_is_variable(schema->fields[i].type);
    if (!has_strings)
        return most;
    const size_t row_bytes =
        sample ? tc_builder_bytes(sample) / sample->batch.rows : GUESSED_ROW_BYTES;
    const size_t affordable = tc_context_work_bytes(context) / 4 / row_bytes;
    return TC_MIN(most, TC_MAX(affordable, FEWEST_ROWS));
}
