/* Encoding a table of text files for other processes, and schema discovery for shards. */
#include "base/message.h"
#include "base/text/names.h"
#include "data/types/value_codec.h"
#include "formats/file_formats.h"
#include "formats/option_codec.h"
#include "formats/text/table.h"
#include "proto/files.pb-c.h"

static Tercet__FileInput input_message(const tc_input *input, const tc_input *previous)
{
    const tc_file_layout *layout = &input->layout;
    Tercet__FileInput message = TERCET__FILE_INPUT__INIT;
    message.path = (char *)input->path;
    message.file_size = input->stamp.size;
    message.modified_ns = input->stamp.modified_ns;
    message.fingerprint = input->fingerprint;
    message.is_staged = input->is_staged;
    message.format = input->format;
    message.json_form = input->json_form;
    message.has_lacks_keys = message.lacks_keys = input->lacks_keys;
    message.keys = (char **)layout->keys;
    message.n_keys = layout->keys ? layout->width : 0;
    message.has_has_features = message.has_features = input->has_features;
    message.text_size = input->size;
    message.separator = (uint8_t)layout->dialect.separator;
    message.newline = (uint8_t)layout->dialect.newline;
    message.start = layout->start;
    message.width = layout->width;
    message.stride = layout->stride;
    message.has_names = layout->names && layout->width > 0;
    if (message.has_names && !(previous && previous->layout.names == layout->names)) {
        message.names = (char **)layout->names;
        message.n_names = layout->width;
    }
    return message;
}

static tc_status fill_message(const tc_text_table *files, tc_arena *arena, Tercet__FileTable *out,
                              tc_error *err)
{
    const tc_table *table = &files->table;
    TC_TRY(tc_file_table_check_reach(table, err));
    TC_TRY(tc_options_to_message(files->given, files->given_count, arena, &out->options, err));
    out->n_options = files->given_count;
    if (files->is_declared) {
        TC_TRY(tc_schema_to_message(&table->schema, arena, &out->declared, err));
        out->n_declared = table->schema.count;
    }
    Tercet__FileInput *inputs = tc_arena_alloc(arena, files->input_count, sizeof *inputs, err);
    out->inputs = tc_arena_alloc(arena, files->input_count, sizeof *out->inputs, err);
    if (!inputs || !out->inputs)
        return TC_ERR_MEMORY;
    out->n_inputs = files->input_count;
    for (size_t i = 0; i < files->input_count; i++) {
        inputs[i] = input_message(&files->inputs[i], i > 0 ? &files->inputs[i - 1] : NULL);
        out->inputs[i] = &inputs[i];
    }
    out->name = (char *)table->name;
    out->shard_ends = files->shards.ends;
    out->n_shard_ends = files->shards.count;
    out->profile = (uint64_t *)files->profile;
    out->n_profile = table->schema.count * TC_PROFILE_COUNTS;
    out->has_final_types = table->has_final_types;
    return TC_OK;
}

static tc_status pack(const tc_text_table *files, tc_buffer *out, tc_error *err)
{
    tc_arena arena = {.memory = out->memory};
    Tercet__FileTable message = TERCET__FILE_TABLE__INIT;
    tc_status status = fill_message(files, &arena, &message, err);
    if (status == TC_OK) {
        tc_message_pack(&message.base, out);
        status = tc_buffer_check(out, err);
    }
    tc_arena_release(&arena);
    return status;
}

tc_status tc_text_table_encode(const tc_table *table, tc_buffer *out, tc_error *err)
{
    tc_file_format_encode(TC_FILES_CSV, out); /* which decodes JSON's tables too */
    return pack((const tc_text_table *)table, out, err);
}

static bool is_sound_delimiter(uint32_t byte)
{
    return byte > 0 && byte < 0x80 && byte != '"';
}

static bool is_sound(const Tercet__FileInput *input, const tc_input *previous)
{
    const bool has_all_names = input->n_names > 0 ? input->n_names == input->width
                                                  : previous && previous->layout.names &&
                                                        previous->layout.width == input->width;
    const bool has_all_keys =
        input->format == TC_FILES_JSON || input->format == TC_FILES_LINE_PROTOCOL
            ? input->n_keys == input->width && input->n_names == input->width &&
                  input->newline == '\n'
            : input->json_form == TC_JSON_LINES && !input->lacks_keys;
    return has_all_keys && input->json_form < TC_JSON_FORMS &&
           is_sound_delimiter(input->separator) && is_sound_delimiter(input->newline) &&
           input->separator != input->newline && input->newline != ' ' &&
           input->text_size < UINT64_C(1) << 48 && input->start <= input->text_size &&
           (input->width > 0 || input->start == input->text_size) &&
           input->width <= TC_MAX_COLUMNS && input->width <= input->stride &&
           input->stride <= TC_MAX_ROW_CELLS && input->format < TC_FILES_COUNT &&
           input->format != TC_FILES_PARQUET && (!input->has_names || has_all_names);
}

/* Appends to the table's inputs, which have room. They borrow from the message. */
static tc_status add_inputs(tc_text_table *files, const Tercet__FileTable *message, tc_error *err)
{
    const tc_input *previous = NULL;
    for (size_t i = 0; i < message->n_inputs; i++) {
        const Tercet__FileInput *from = message->inputs[i];
        if (!is_sound(from, previous))
            return tc_fail_table_encoding(err);
        tc_input *input = &files->inputs[files->input_count++];
        *input = (tc_input){.path = from->path,
                            .stamp = {from->file_size, from->modified_ns},
                            .fingerprint = from->fingerprint,
                            .is_staged = from->is_staged,
                            .format = (tc_file_format)from->format,
                            .json_form = (tc_json_form)from->json_form,
                            .lacks_keys = from->lacks_keys,
                            .has_features = from->has_features,
                            .size = from->text_size,
                            .layout = {.dialect = {(char)from->separator, (char)from->newline},
                                       .start = from->start,
                                       .width = from->width,
                                       .stride = from->stride,
                                       .keys = (const char *const *)from->keys}};
        if (from->has_names)
            input->layout.names = from->n_names > 0 || !previous ? (const char *const *)from->names
                                                                 : previous->layout.names;
        previous = input;
    }
    return TC_OK;
}

static tc_status create_from(const Tercet__FileTable *message, tc_arena *arena, tc_text_table **out,
                             tc_error *err)
{
    const tc_option *options;
    TC_TRY(tc_options_from_message(message->options, message->n_options, arena, &options, err));
    tc_schema declared;
    TC_TRY(tc_schema_from_message(message->declared, message->n_declared, arena, &declared, err));
    return tc_text_table_create(arena->memory, options, message->n_options,
                                declared.count > 0 ? &declared : NULL, out, err);
}

static void mark_sharded(tc_text_table *files, tc_shards shards)
{
    files->shards = shards;
    files->table.kind = TC_TABLE_SHARDS;
    files->table.reach = TC_REACH_SHARDED;
}

static tc_status decode(const void *bytes, size_t length, tc_arena *arena, tc_text_table **out,
                        tc_error *err)
{
    Tercet__FileTable *message;
    TC_TRY(tc_message_unpack(&tercet__file_table__descriptor, bytes, length, arena, &message, err));
    TC_TRY(create_from(message, arena, out, err));
    tc_text_table *files = *out;
    files->table.name = message->name;
    if (!(files->inputs = tc_arena_alloc(arena, message->n_inputs, sizeof *files->inputs, err)))
        return TC_ERR_MEMORY;
    TC_TRY(add_inputs(files, message, err));
    TC_TRY(tc_text_table_match(files, err));
    const tc_shards shards = {message->shard_ends, message->n_shard_ends};
    if (!tc_shards_are_sound(shards, files->input_count))
        return tc_fail_table_encoding(err);
    if (shards.count > 0)
        mark_sharded(files, shards);
    if (message->n_profile != files->table.schema.count * TC_PROFILE_COUNTS)
        return tc_fail_table_encoding(err);
    if (message->n_profile > 0)
        memcpy(files->profile, message->profile, message->n_profile * sizeof *message->profile);
    tc_text_table_decide(files, message->has_final_types);
    return TC_OK;
}

/* Gives the table the messages that it borrows from, or after a failure frees both. */
static tc_status finish(tc_status status, tc_text_table *files, tc_arena *messages, tc_table **out)
{
    *out = NULL;
    if (status == TC_OK && files) {
        files->messages = *messages;
        *out = &files->table;
    } else {
        tc_text_table_destroy(files);
        tc_arena_release(messages);
    }
    return status;
}

tc_status tc_text_table_decode(tc_context *context, const void *bytes, size_t length,
                               tc_table **out, tc_error *err)
{
    tc_arena arena = {.memory = context->memory};
    tc_text_table *files = NULL;
    const tc_status status = decode(bytes, length, &arena, &files, err);
    return finish(status, files, &arena, out);
}

tc_status tc_text_discover_schema(tc_context *context, const tc_file_spec *spec, bool every_cell,
                                  tc_buffer *out, tc_error *err)
{
    tc_text_table *files;
    tc_status status = tc_text_table_create(context->memory, spec->options, spec->option_count,
                                            spec->declared, &files, err);
    if (status == TC_OK)
        status = tc_text_table_fill(files, context, spec, true, every_cell, err);
    if (status == TC_OK)
        status = pack(files, out, err);
    tc_text_table_destroy(files);
    return status;
}

/* A shard may have the columns in another order. */
static tc_status add_profile(tc_text_table *files, const tc_shard_schema *discovered, tc_error *err)
{
    tc_arena arena = {.memory = files->arena.memory};
    tc_text_table *shard = NULL;
    tc_status status = decode(discovered->bytes, discovered->length, &arena, &shard, err);
    for (uint32_t i = 0; status == TC_OK && i < shard->table.schema.count; i++) {
        uint32_t column = i;
        if (shard->has_header && !(i < files->table.schema.count &&
                                   tc_names_match(files->fields[i].name, shard->fields[i].name)))
            status = tc_schema_find(&files->table.schema, shard->fields[i].name, &column, err);
        if (status == TC_OK && column < files->table.schema.count)
            tc_column_profile_add(&files->profile[column], &shard->profile[i]);
    }
    tc_text_table_destroy(shard);
    tc_arena_release(&arena);
    return status;
}

static tc_status combine(tc_text_table *files, const tc_shard_schema *schemas, size_t count,
                         tc_arena *arena, tc_error *err)
{
    Tercet__FileTable **messages = tc_arena_alloc(arena, count, sizeof *messages, err);
    uint64_t *ends = tc_arena_alloc(arena, count, sizeof *ends, err);
    if (!messages || !ends)
        return TC_ERR_MEMORY;
    size_t total = 0;
    bool saw_every_cell = true;
    for (size_t i = 0; i < count; i++) {
        TC_TRY(tc_message_unpack(&tercet__file_table__descriptor, schemas[i].bytes,
                                 schemas[i].length, arena, &messages[i], err));
        ends[i] = total += messages[i]->n_inputs;
        saw_every_cell &= messages[i]->has_final_types != 0;
        files->table.name = messages[0]->name;
    }
    if (!(files->inputs = tc_arena_alloc(arena, total, sizeof *files->inputs, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        TC_TRY(add_inputs(files, messages[i], err));
    TC_TRY(tc_text_table_match(files, err));
    if (files->table.schema.count == 0)
        return tc_fail(err, TC_ERR_DATA, "no shard of %s has a header or a row", files->table.name);
    for (size_t i = 0; i < count; i++)
        TC_TRY(add_profile(files, &schemas[i], err));
    mark_sharded(files, (tc_shards){ends, count});
    tc_text_table_decide(files, saw_every_cell);
    return TC_OK;
}

tc_status tc_text_shard_check_empty(tc_memory *memory, const tc_shard_schema *schema, tc_error *err)
{
    tc_arena arena = {.memory = memory};
    Tercet__FileTable *message;
    tc_status status = tc_message_unpack(&tercet__file_table__descriptor, schema->bytes,
                                         schema->length, &arena, &message, err);
    for (size_t i = 0; status == TC_OK && i < message->n_inputs; i++)
        if (message->inputs[i]->file_size > 0)
            status = tc_fail(err, TC_ERR_DATA, "%s is text, but other shards are Parquet",
                             message->inputs[i]->path);
    tc_arena_release(&arena);
    return status;
}

tc_status tc_text_table_combine(tc_context *context, const tc_file_spec *spec,
                                const tc_shard_schema *schemas, size_t count, tc_table **out,
                                tc_error *err)
{
    tc_arena arena = {.memory = context->memory};
    tc_text_table *files;
    tc_status status = tc_text_table_create(context->memory, spec->options, spec->option_count,
                                            spec->declared, &files, err);
    if (status == TC_OK)
        status = combine(files, schemas, count, &arena, err);
    return finish(status, files, &arena, out);
}
