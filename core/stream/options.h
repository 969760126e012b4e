/* The WITH (...) of a transform or a continuous view. */
#pragma once
#include "stream/bind_context.h"

/* Sets the ttl and its column. */
TC_MUST_CHECK tc_status tc_read_ttl(tc_bind_context *binding, const tc_syntax *ttl,
                                    const tc_syntax *column, Tercet__StreamDefinition *out);

/* Sets the kind, the output function, the window and the ttl, allocating in the bind context. The
 * window's step is chosen as if the view aggregates. */
TC_MUST_CHECK tc_status tc_read_view_options(tc_bind_context *binding,
                                             const tc_statement *statement,
                                             Tercet__StreamDefinition *out);
