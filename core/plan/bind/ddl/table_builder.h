/* A table's definition while CREATE TABLE or ALTER TABLE adds to it. It lives in the binder's
 * arena, and borrows from the definition that it starts from. */
#pragma once
#include "plan/bind.h"
#include "store/table/definition.h"

typedef struct {
    tc_table_definition table; /* whose lists are the arrays below */
    tc_field *fields;
    tc_column_info *columns;
    uint32_t *not_null;
    tc_unique_key *keys;
} tc_table_builder;

/* With room for that many more columns. */
TC_MUST_CHECK tc_status tc_table_builder_start(tc_binder *binder, const tc_table_definition *from,
                                               size_t room, tc_table_builder *out);
/* Refuses a name that another column has. */
TC_MUST_CHECK tc_status tc_table_builder_check_name(tc_binder *binder,
                                                    const tc_table_builder *builder,
                                                    const tc_syntax *name, uint32_t own);
TC_MUST_CHECK tc_status tc_table_builder_add_column(tc_binder *binder, tc_table_builder *builder,
                                                    const tc_syntax *column);
TC_MUST_CHECK tc_status tc_table_builder_add_key(tc_binder *binder, tc_table_builder *builder,
                                                 const tc_syntax *key);
/* NULL if there is none of that name. */
tc_unique_key *tc_table_builder_find_key(const tc_table_builder *builder, const char *name);
/* Sets each ARGUMENT's option, and resets that of each NAME. The partitions must be bound. */
TC_MUST_CHECK tc_status tc_table_builder_set_options(tc_binder *binder, tc_table_builder *builder,
                                                     tc_syntax_list options);
