#include "formats/shards.h"

bool tc_shards_are_sound(tc_shards shards, size_t file_count)
{
    for (size_t i = 0; i < shards.count; i++)
        if (shards.ends[i] > (i + 1 < shards.count ? shards.ends[i + 1] : file_count))
            return false;
    return true;
}

tc_status tc_shards_select(const tc_table *table, tc_shards shards, size_t file_count,
                           tc_split split, tc_file_range *out, tc_error *err)
{
    if (split.index >= split.count || (shards.count > 0 && split.count != shards.count))
        return tc_fail(err, TC_ERR_QUERY, "%s has no part %u of %u", table->name, split.index,
                       split.count);
    *out = (tc_file_range){0, file_count, split};
    if (shards.count > 0)
        *out = (tc_file_range){
            split.index > 0 ? shards.ends[split.index - 1] : 0, shards.ends[split.index], {0, 1}};
    return TC_OK;
}
