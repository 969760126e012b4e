/* What the log stands for: the definitions, the views' states, and the rows that wait to enter
 * stored tables. It changes only by applying records, so any process that reads the log has the
 * same. One thread at a time enters it; all but open, close and enter are for that thread. */
#pragma once
#include "store/change.h"
#include "stream/definition.h"
#include "stream/log.h"
#include "stream/publisher.h"

#define TC_MAX_LIVE_DEFINITIONS 1000

/* Rows that belong to a stored table, and are not yet in its segments. */
typedef struct tc_backlog tc_backlog;
struct tc_backlog {
    tc_arena arena;
    uint64_t table;
    int64_t started; /* on the wall clock; also tells it from the table's earlier backlogs */
    uint64_t version;
    tc_table_definition definition;
    tc_builder rows;
    tc_backlog *next;
};

typedef struct tc_hub {
    tc_memory *memory;
    pthread_mutex_t mutex;
    const tc_context *entrant; /* of the thread that is inside */
    tc_log log;
    tc_publisher *publisher; /* may be NULL */
    uint64_t version;        /* rises with each record; what that changes takes it as its own */
    bool is_stale;           /* a failure left the rest half changed */

    tc_live_definition **definitions; /* if `is_ordered`, each after all that feed it */
    size_t count, capacity;
    bool is_ordered;
    bool has_shrunk;         /* a large view was dropped since the checkpoint */
    int64_t next_checkpoint; /* after a failed one, the earliest time on tc_clock_steady */

    /* The small inserts that wait to be committed together, by commit.c. */
    struct {
        pthread_mutex_t mutex;
        struct tc_small_insert *first, *leader;
        size_t expected; /* the writers of the last group, and those who waited meanwhile */
        int64_t last_commit_nanos;
        pthread_cond_t is_full;
    } queue;

    tc_backlog *backlogs;
    /* The content of a TC_STEP_PREPARE whose writer ended before it could tell the outcome. */
    tc_text pending;
} tc_hub;

/* Without a folder nothing outlasts it. Caller owns *out, which holds on to context->memory, to
 * what context->fs points at, and to the addresses at which it publishes. */
TC_MUST_CHECK tc_status tc_hub_open(const tc_context *context, const char *folder,
                                    const char *const *addresses, size_t address_count,
                                    tc_hub **out, tc_error *err);
/* Accepts NULL. */
void tc_hub_close(tc_hub *hub);

/* Waits for all other threads and processes, and learns what they did. `database` is the caller's
 * handle on the same folder, and NULL while a temporary one has no table. `context` must
 * last until it leaves. */
TC_MUST_CHECK tc_status tc_hub_enter(tc_hub *hub, const tc_context *context, tc_database *database,
                                     tc_error *err);
/* Then waits until all that was done or seen inside is durable. Returns `status` unless that fails.
 */
TC_MUST_CHECK tc_status tc_hub_leave(tc_hub *hub, tc_status status, tc_error *err);
/* For one who has changed nothing, and will show nothing of what it saw. */
void tc_hub_leave_at_once(tc_hub *hub);

/* For a timed wait. */
struct timespec tc_hub_time_after(int64_t micros);

static inline bool tc_hub_is_writable(const tc_hub *hub)
{
    return hub->log.write_error == 0;
}

/* These give NULL if there is none. */
tc_live_definition *tc_hub_find(const tc_hub *hub, const char *name);
tc_live_definition *tc_hub_find_function(const tc_hub *hub, const char *name);
tc_backlog *tc_hub_find_backlog(const tc_hub *hub, const char *name);
/* The first active definition whose source has this name. */
tc_live_definition *tc_hub_find_reader(const tc_hub *hub, const char *name);

/* Offers the names of the streams, transforms and views. */
void tc_hub_list(const tc_hub *hub, void (*offer)(void *to, const char *name), void *to);

/* The steps of a record. The numbers are stored: append only. */
typedef enum {
    TC_STEP_DEFINE = 1, /* a StreamDefinition, which replaces any function of its name */
    TC_STEP_DROP,
    TC_STEP_DROP_FUNCTION,
    TC_STEP_ACTIVATE,
    TC_STEP_DEACTIVATE,
    TC_STEP_STATES,  /* batches of a view's keys and states */
    TC_STEP_REMOVE,  /* batches of a view's keys */
    TC_STEP_TABLE,   /* starts a backlog: the table's id, the time, and its TableDefinition */
    TC_STEP_ROWS,    /* batches for a backlog */
    TC_STEP_STORED,  /* ends all backlogs */
    TC_STEP_PREPARE, /* the id of a change, then steps that count only if the catalog commits it */
    TC_STEP_CONFIRM,
    TC_STEP_CANCEL,
} tc_record_step;

/* A step's content is what is appended to the record between these two. */
size_t tc_step_begin(tc_text *record, tc_record_step kind, const char *name);
void tc_step_end(tc_text *record, size_t begun);
void tc_step_add(tc_text *record, tc_record_step kind, const char *name, const void *bytes,
                 size_t length);
/* A step with any number of rows. */
TC_MUST_CHECK tc_status tc_step_add_rows(tc_text *record, tc_record_step kind, const char *name,
                                         const tc_batch *rows, tc_error *err);
TC_MUST_CHECK tc_status tc_step_add_table(tc_text *record, const tc_stored_table *table,
                                          int64_t now, tc_error *err);

/* Applies the record and appends it to the log. After a failure, only leaving is allowed. */
TC_MUST_CHECK tc_status tc_hub_commit(tc_hub *hub, tc_text *record, tc_error *err);
/* The same, together with a change. If that has loaded rows, both take effect or neither. */
TC_MUST_CHECK tc_status tc_hub_commit_with(tc_hub *hub, tc_text *record, tc_change *change,
                                           tc_error *err);
/* The same for a record of one step. */
TC_MUST_CHECK tc_status tc_hub_commit_step(tc_hub *hub, tc_record_step kind, const char *name,
                                           const void *bytes, size_t length, tc_error *err);

/* steps.c, for hub.c. */
TC_MUST_CHECK tc_status tc_hub_apply(void *hub, const char *bytes, size_t length, tc_error *err);
TC_MUST_CHECK tc_status tc_hub_decide(tc_hub *hub, bool is_committed, tc_error *err);
void tc_hub_reset(void *self);
TC_MUST_CHECK tc_status tc_hub_write_checkpoint(void *hub, tc_log *fresh, tc_error *err);
