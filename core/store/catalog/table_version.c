#include "store/catalog/table_version.h"

tc_status tc_table_version_copy(const tc_table_version *model, tc_table_version **out,
                                tc_error *err)
{
    if (!(*out = tc_alloc(model->shared->arena.memory, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    **out = (tc_table_version){1,
                               model->id,
                               tc_shared_definition_retain(model->shared),
                               tc_segment_set_retain(model->segments),
                               tc_memtable_retain(model->memtable),
                               model->changed,
                               model->expired_at,
                               model->logged_bytes};
    return TC_OK;
}

void tc_table_version_release(const tc_table_version *table)
{
    if (!table || !tc_reference_drop(&table->references))
        return;
    tc_memtable_release(table->memtable);
    tc_segment_set_release(table->segments);
    tc_shared_definition_release(table->shared);
    tc_free((void *)table);
}
