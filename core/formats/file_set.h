/* What a table of text files, CSV or JSON, is made of. Private to this layer. */
#pragma once
#include "formats/infer/type_inference.h"
#include "formats/source/staging.h"

typedef struct {
    tc_table table;
    tc_arena arena;
    tc_arena messages; /* that it was decoded from */
    tc_option *given;  /* the options as they came, to be sent on */
    size_t given_count;
    tc_read_options options;

    tc_input *inputs;
    size_t input_count;
    tc_staging *staging;
    uint64_t *shard_ends; /* of a sharded table: where each shard's inputs end */
    size_t shard_count;

    bool is_declared;
    bool has_header;
    tc_field *fields;
    tc_column_profile *profile;
    tc_converter *converters;
} tc_file_set;

/* The steps of making one, in order. Caller owns *out, also after a failure. */
TC_MUST_CHECK tc_status tc_file_set_create(tc_memory *memory, const tc_option *options,
                                           size_t count, const tc_schema *declared,
                                           tc_file_set **out, tc_error *err);
/* Once it has inputs: names the columns, finds each in each file, and makes room for a profile. */
TC_MUST_CHECK tc_status tc_file_set_match(tc_file_set *set, tc_error *err);
/* The same, after finding the keys that JSON files may lack. */
TC_MUST_CHECK tc_status tc_file_set_find_keys(tc_file_set *set, tc_context *context, tc_error *err);
/* Once it has a profile: decides the types. */
void tc_file_set_decide(tc_file_set *set, bool saw_every_cell);

/* All of them at once. `may_be_empty` allows patterns that match nothing. */
TC_MUST_CHECK tc_status tc_file_set_open(tc_context *context, const tc_file_spec *spec,
                                         bool may_be_empty, bool every_cell, tc_file_set **out,
                                         tc_error *err);
/* Accepts NULL. */
void tc_file_set_destroy(tc_file_set *set);

/* For the registry of formats. */
TC_MUST_CHECK tc_status tc_text_table_open(tc_context *context, const tc_file_spec *spec,
                                           tc_table **out, tc_error *err);
TC_MUST_CHECK tc_status tc_text_table_decode(tc_context *context, const void *bytes, size_t length,
                                             tc_table **out, tc_error *err);

/* Its methods as a table. */
TC_MUST_CHECK tc_status tc_file_set_scan(const tc_table *table, tc_context *context,
                                         const tc_scan_request *request, const bool *is_skipped,
                                         tc_source **out, tc_error *err);
const char *tc_file_set_path_of_batch(const tc_cursor *base);
uint64_t tc_file_set_least_split_bytes(const tc_table *table);
TC_MUST_CHECK tc_status tc_file_set_find_undeclared(tc_context *context, const tc_table *table,
                                                    const char **name, const char **path,
                                                    tc_error *err);
bool tc_file_set_may_lack_columns(const tc_table *table);
void tc_file_set_place_row(tc_cursor *base, size_t row, tc_error *err);
TC_MUST_CHECK tc_status tc_file_set_encode(const tc_table *table, tc_buffer *out, tc_error *err);
