#include "data/types/value_codec.h"

tc_status tc_schema_to_message(const tc_schema *schema, tc_arena *arena, Tercet__Field ***out,
                               tc_error *err)
{
    Tercet__Field *fields = tc_arena_alloc(arena, schema->count, sizeof *fields, err);
    if (!fields || !(*out = tc_arena_alloc(arena, schema->count, sizeof **out, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < schema->count; i++) {
        tercet__field__init(&fields[i]);
        fields[i].name = (char *)schema->fields[i].name;
        fields[i].type = tc_type_pack(schema->fields[i].type);
        (*out)[i] = &fields[i];
    }
    return TC_OK;
}

tc_status tc_schema_from_message(Tercet__Field *const *fields, size_t count, tc_arena *arena,
                                 tc_schema *out, tc_error *err)
{
    if (count > TC_MAX_COLUMNS)
        return tc_fail(err, TC_ERR_LIMIT, "%zu columns; the limit is %d", count, TC_MAX_COLUMNS);
    tc_field *own = tc_arena_alloc(arena, count, sizeof *own, err);
    if (!own)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        own[i].name = fields[i]->name;
        TC_TRY(tc_type_unpack(fields[i]->type, &own[i].type, err));
    }
    *out = (tc_schema){count, own};
    return TC_OK;
}

tc_status tc_value_to_message(const tc_value *value, tc_arena *arena, Tercet__Value **out,
                              tc_error *err)
{
    Tercet__Value *message = *out = tc_arena_alloc(arena, 1, sizeof *message, err);
    if (!message)
        return TC_ERR_MEMORY;
    tercet__value__init(message);
    message->type = tc_type_pack(value->type);
    message->has_content = !value->is_null;
    if (tc_type_is_variable(value->type))
        message->content = (ProtobufCBinaryData){tc_string_length(&value->as.string),
                                                 (uint8_t *)tc_string_bytes(&value->as.string)};
    else
        message->content =
            (ProtobufCBinaryData){tc_type_of(value->type)->width, (uint8_t *)&value->as};
    return TC_OK;
}

tc_status tc_value_from_message(const Tercet__Value *message, tc_value *out, tc_error *err)
{
    const ProtobufCBinaryData content = message->content;
    memset(out, 0, sizeof *out);
    TC_TRY(tc_type_unpack(message->type, &out->type, err));
    out->is_null = !message->has_content;
    if (out->is_null)
        return TC_OK;
    if (tc_type_is_variable(out->type)) {
        out->as.string = tc_string_borrow((const char *)content.data, content.len);
        return TC_OK;
    }
    if (content.len != tc_type_of(out->type)->width || out->type.id == TC_TYPE_NULL ||
        (out->type.id == TC_TYPE_BOOLEAN && content.data[0] > 1))
        return tc_fail(err, TC_ERR_DATA, "malformed %s constant", tc_type_name(out->type));
    memcpy(&out->as, content.data, content.len);
    return TC_OK;
}
