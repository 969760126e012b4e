/* The actions of ALTER TABLE. */
#pragma once
#include "plan/bind.h"
#include "store/table/definition.h"

/* The definition after a list of ALTERATIONs. Allocates in the binder's arena. */
TC_MUST_CHECK tc_status tc_bind_alterations(tc_binder *binder, const tc_table_definition *before,
                                            tc_syntax_list alterations, tc_table_definition *out);
