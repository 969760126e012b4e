/* Schemas and batches as Arrow record batches. */
#pragma once
#include "api/arrow/intervals.h"
#include "api/budgets.h"
#include "api/tercet.h"
#include "data/batch.h"

typedef struct {
    tc_api_budgets *budgets;
    const tc_schema *schema;
    const tc_zone *zone;
    const tc_interval_layout *interval_layouts; /* one for each column */
    /* Holding this keeps the batch's values where they are. NULL if nothing does: they are
     * copied. */
    tc_refcount *lender;
} tc_export;

/* Caller releases *out, which a failure leaves as it is. */
TC_MUST_CHECK tc_status tc_export_schema(tc_export how, struct ArrowSchema *out, tc_error *err);
TC_MUST_CHECK tc_status tc_export_batch(tc_export how, const tc_batch *rows, struct ArrowArray *out,
                                        tc_error *err);
