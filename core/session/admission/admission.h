/* Admission control: divides a server's memory among the statements of its clients. */
#pragma once
#include "base/context.h"

/* Thread-safe. */
typedef struct tc_admission tc_admission;

/* Divides `memory`, which must outlive it. Caller owns *out. */
TC_MUST_CHECK tc_status tc_admission_create(tc_memory *memory, tc_admission **out, tc_error *err);
/* After its grants. Accepts NULL. */
void tc_admission_destroy(tc_admission *admission);

/* A budget for the store: memtables, cached metadata and maintenance. Its share is what the grants
 * leave, but it may borrow whatever is free. It lasts as long as the admission. */
tc_memory *tc_admission_store_memory(const tc_admission *admission);

typedef struct {
    unsigned large_grants; /* that are taken */
    unsigned waiting;      /* statements */
} tc_admission_load;

tc_admission_load tc_admission_measure(tc_admission *admission);

/* What one client's running statement may use. Only the client's thread calls these. */
typedef struct tc_grant tc_grant;

/* Governs `memory`, a child of the admission's budget, until it is destroyed. Caller owns *out. */
TC_MUST_CHECK tc_status tc_grant_create(tc_admission *admission, tc_memory *memory, tc_grant **out,
                                        tc_error *err);
/* Accepts NULL. */
void tc_grant_destroy(tc_grant *grant);

/* For a statement that can start again. Its allocations fail if it outgrows what is free. */
void tc_grant_begin_query(tc_grant *grant);
/* Call when such a statement has failed with `status` and freed everything. If more memory may
 * help, this waits for it and returns TC_OK. Otherwise it returns `status`, or the cancellation. */
TC_MUST_CHECK tc_status tc_grant_await_more(tc_grant *grant, const tc_context *context,
                                            tc_status status, tc_error *err);

/* For a statement that cannot start again. It is never refused, but spills early unless a large
 * grant is free. */
void tc_grant_begin_write(tc_grant *grant);
/* Call after each read of a long input from the client. The client may stall, so the statement
 * gets no large grant, but a part of what the free ones would hold. */
void tc_grant_begin_upload(tc_grant *grant);

/* Says whether the following writes leave their rows in an open transaction. Its client may then
 * idle, so most of those rows go to disk. */
void tc_grant_set_in_transaction(tc_grant *grant, bool is_in_transaction);

/* For a query that has its result, and so will not start again. It keeps what it has. */
void tc_grant_stop_refusing(tc_grant *grant);
/* Gives back what the statement had, and keeps the buffers small that send its result. */
void tc_grant_begin_reply(tc_grant *grant);
/* Gives back what the statement had. */
void tc_grant_end(tc_grant *grant);
