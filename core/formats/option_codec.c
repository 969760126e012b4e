#include "formats/option_codec.h"

#include "data/types/value_codec.h"

tc_status tc_options_to_message(const tc_option *options, size_t count, tc_arena *arena,
                                Tercet__FileOption ***out, tc_error *err)
{
    Tercet__FileOption *messages = tc_arena_alloc(arena, count, sizeof *messages, err);
    *out = tc_arena_alloc(arena, count, sizeof **out, err);
    if (!messages || !*out)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        tercet__file_option__init((*out)[i] = &messages[i]);
        messages[i].name = (char *)options[i].name;
        TC_TRY(tc_value_to_message(&options[i].value, arena, &messages[i].value, err));
    }
    return TC_OK;
}

tc_status tc_options_from_message(Tercet__FileOption *const *messages, size_t count,
                                  tc_arena *arena, const tc_option **out, tc_error *err)
{
    tc_option *options = tc_arena_alloc(arena, count, sizeof *options, err);
    *out = options;
    if (!options)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        options[i].name = messages[i]->name;
        TC_TRY(tc_value_from_message(messages[i]->value, &options[i].value, err));
    }
    return TC_OK;
}
