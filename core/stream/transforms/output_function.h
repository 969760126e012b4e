/* The output functions of transforms. */
#pragma once
#include "sql/routine.h"
#include "stream/continuous_query.h"

/* The actions of a CREATE FUNCTION. */
TC_MUST_CHECK tc_status tc_output_parse(tc_bind_context *binding,
                                        const Tercet__StreamDefinition *function,
                                        char *const *arguments, size_t argument_count,
                                        const tc_action **out);

/* One of the inserts that an output function makes. */
typedef struct tc_output_insert {
    const char *target;
    const tc_plan *rows; /* NULL for the transform's rows as they are */
    const struct tc_output_insert *next;
} tc_output_insert;

/* The inserts for a transform's rows, in order. `function` is NULL, or stands in for the
 * transform's own. */
TC_MUST_CHECK tc_status tc_output_bind(tc_bind_context *binding,
                                       const Tercet__StreamDefinition *transform,
                                       const Tercet__StreamDefinition *function,
                                       const tc_plan *rows, const tc_output_insert **out);
/* Only checks that this would work for rows with these columns, and that it may publish. */
TC_MUST_CHECK tc_status tc_output_check(tc_bind_context *binding,
                                        const Tercet__StreamDefinition *transform,
                                        const Tercet__StreamDefinition *function,
                                        const tc_schema *columns);
