/* The state that is rebuilt from the write-ahead log: the definitions of streams, transforms and
 * views, the views' aggregate states, and the memtables. It is modified only by applying WAL
 * records, so every process that reads the WAL has the same state.
 *
 * The WAL lock guards it: a mutex among threads, then flock on the database's folder among
 * processes. Apart from open, close and lock, every function that takes the state needs that
 * lock. Readers hold it while they copy what they need (session/glance.h). */
#pragma once
#include "store/change.h"
#include "stream/definition.h"
#include "stream/log.h"
#include "stream/publisher.h"

#define TC_MAX_LIVE_DEFINITIONS 1000

/* A stored table's rows that are committed in the WAL but not yet flushed to segments. */
typedef struct tc_backlog tc_backlog;
struct tc_backlog {
    tc_arena arena;
    uint64_t table;
    int64_t started; /* wall-clock time; also tells it apart from earlier memtables */
    uint64_t version;
    tc_table_definition definition;
    tc_builder rows;
    tc_backlog *next;
};

typedef struct tc_hub {
    tc_memory *memory;
    pthread_mutex_t mutex;
    const tc_context *entrant; /* of the thread that holds the lock */
    tc_log log;
    tc_publisher *publisher; /* may be NULL */
    uint64_t version;        /* rises with each record; stamped on what the record modifies */
    bool is_stale;           /* after a failure: the next lock rebuilds it from the WAL */

    tc_live_definition **definitions; /* if `is_ordered`, each after all that feed it */
    size_t count, capacity;
    bool is_ordered;
    bool has_shrunk;         /* a large view was dropped since the checkpoint */
    int64_t next_checkpoint; /* after a failed one, the earliest time on tc_clock_steady */

    /* The group commit queue; see stream/commit.c. */
    struct {
        pthread_mutex_t mutex;
        struct tc_small_insert *first, *leader;
        size_t expected; /* the likely size of the next group */
        int64_t last_commit_nanos;
        pthread_cond_t is_full;
    } queue;

    tc_backlog *backlogs;
    /* The content of a TC_WAL_PREPARE entry that no CONFIRM or CANCEL has followed yet. */
    tc_text pending;
} tc_hub;

/* Without a folder the state is temporary. Caller owns *out. The context's memory, what context->fs
 * points at, and the publish addresses must outlive it. */
TC_MUST_CHECK tc_status tc_hub_open(const tc_context *context, const char *folder,
                                    const char *const *addresses, size_t address_count,
                                    tc_hub **out, tc_error *err);
/* Accepts NULL. */
void tc_hub_close(tc_hub *hub);

/* Takes the WAL lock, then applies the records that other processes have appended. `database` is
 * the caller's handle on the same folder, and NULL while a temporary one has no table. `context`
 * must last until the unlock. */
TC_MUST_CHECK tc_status tc_hub_enter(tc_hub *hub, const tc_context *context, tc_database *database,
                                     tc_error *err);
/* Writes a checkpoint if one is due, and releases the lock. If `status` is TC_OK, it then waits
 * until every record written or read under the lock is durable. Returns `status`, or the error of
 * that sync. */
TC_MUST_CHECK tc_status tc_hub_leave(tc_hub *hub, tc_status status, tc_error *err);
/* Releases the lock without a sync. Only for a caller that wrote nothing and will show no data that
 * it saw, since that may not be durable yet. */
void tc_hub_leave_at_once(tc_hub *hub);

/* The wall-clock time `micros` from now, for a timed wait. */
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

/* Calls `offer` with the name of each stream, transform and view. */
void tc_hub_list(const tc_hub *hub, void (*offer)(void *to, const char *name), void *to);

/* A WAL record is one commit, and consists of entries of these kinds. The numbers are stored:
 * append only. */
typedef enum {
    TC_STEP_DEFINE = 1, /* a StreamDefinition, which replaces any function of its name */
    TC_STEP_DROP,
    TC_STEP_DROP_FUNCTION,
    TC_STEP_ACTIVATE,
    TC_STEP_DEACTIVATE,
    TC_STEP_STATES,  /* batches of a view's keys and states */
    TC_STEP_REMOVE,  /* batches of a view's keys */
    TC_STEP_TABLE,   /* starts a memtable: the table's id, the time, and its TableDefinition */
    TC_STEP_ROWS,    /* batches for a memtable */
    TC_STEP_STORED,  /* all memtables have been flushed */
    TC_STEP_PREPARE, /* a write transaction's id, then entries that count only if it commits */
    TC_STEP_CONFIRM,
    TC_STEP_CANCEL,
} tc_record_step;

/* An entry's content is what is appended to the record between these two calls. */
size_t tc_step_begin(tc_text *record, tc_record_step kind, const char *name);
void tc_step_end(tc_text *record, size_t begun);
void tc_step_add(tc_text *record, tc_record_step kind, const char *name, const void *bytes,
                 size_t length);
/* Adds an entry with any number of rows. */
TC_MUST_CHECK tc_status tc_step_add_rows(tc_text *record, tc_record_step kind, const char *name,
                                         const tc_batch *rows, tc_error *err);
TC_MUST_CHECK tc_status tc_step_add_table(tc_text *record, const tc_stored_table *table,
                                          int64_t now, tc_error *err);

/* Applies the record and appends it to the WAL. After a failure, the caller may only unlock. */
TC_MUST_CHECK tc_status tc_hub_commit(tc_hub *hub, tc_text *record, tc_error *err);
/* The same, and commits the write transaction too. If that has loaded rows, both take effect or
 * neither does. */
TC_MUST_CHECK tc_status tc_hub_commit_with(tc_hub *hub, tc_text *record, tc_change *change,
                                           tc_error *err);
/* Commits a record of one entry. */
TC_MUST_CHECK tc_status tc_hub_commit_step(tc_hub *hub, tc_record_step kind, const char *name,
                                           const void *bytes, size_t length, tc_error *err);

/* Defined in stream/steps.c, for stream/hub.c. */
TC_MUST_CHECK tc_status tc_hub_apply(void *hub, const char *bytes, size_t length, tc_error *err);
TC_MUST_CHECK tc_status tc_hub_decide(tc_hub *hub, bool is_committed, tc_error *err);
void tc_hub_reset(void *self);
TC_MUST_CHECK tc_status tc_hub_write_checkpoint(void *hub, tc_log *fresh, tc_error *err);
