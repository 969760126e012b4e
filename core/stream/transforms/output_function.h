/* The output functions of transforms. */
#pragma once
#include "sql/routine.h"
#include "stream/propagation.h"

/* The actions of a CREATE FUNCTION. */
TC_MUST_CHECK tc_status tc_output_parse(tc_bind_context *binding,
                                        const Tercet__StreamDefinition *function,
                                        char *const *arguments, size_t argument_count,
                                        const tc_action **out);

/* Gives a transform's rows to its output function, or to `function` if that is given. Without rows
 * it only checks that this would work. */
TC_MUST_CHECK tc_status tc_output_send(tc_propagation *propagation,
                                       const Tercet__StreamDefinition *transform,
                                       const Tercet__StreamDefinition *function,
                                       const tc_schema *columns, tc_spool *rows);
