/* The state that is rebuilt from the write-ahead log: the definitions of streams, transforms and
 * views, the views' aggregate states, and the memtables. It is modified only by applying WAL
 * records, so every process that reads the WAL has the same state.
 *
 * The WAL lock guards it: a mutex among threads, then flock on the database's folder among
 * processes. Apart from open, close and lock, every function that takes the state needs that
 * lock. Readers hold it while they copy what they need (session/read_snapshot.h). */
#pragma once
#include "store/write_transaction.h"
#include "stream/definition.h"
#include "stream/transforms/publisher.h"
#include "stream/wal/wal.h"

#define TC_MAX_LIVE_DEFINITIONS 1000

/* A stored table's rows that are committed in the WAL but not yet flushed to segments. */
typedef struct tc_memtable tc_memtable;
struct tc_memtable {
    tc_arena arena;
    uint64_t table;
    int64_t started; /* wall-clock time; also tells it apart from earlier memtables */
    uint64_t version;
    tc_table_definition definition;
    tc_builder rows;
    tc_memtable *next;
};

typedef struct tc_wal_state {
    tc_memory *memory;
    pthread_mutex_t mutex;
    const tc_context *holder; /* of the thread that holds the lock */
    tc_wal wal;
    tc_publisher *publisher; /* may be NULL */
    uint64_t version;        /* rises with each record; stamped on what the record modifies */
    bool is_stale;           /* after a failure: the next lock rebuilds it from the WAL */

    tc_live_definition **definitions; /* if `is_ordered`, each after all that feed it */
    size_t count, capacity;
    bool is_ordered;
    bool has_shrunk;         /* a large view was dropped since the checkpoint */
    int64_t next_checkpoint; /* after a failed one, the earliest time on tc_clock_steady */

    /* The group commit queue; see stream/wal/group_commit.c. */
    struct {
        pthread_mutex_t mutex;
        struct tc_small_insert *first, *leader;
        size_t expected; /* the likely size of the next group */
        int64_t last_commit_nanos;
        pthread_cond_t is_full;
    } queue;

    tc_memtable *memtables;
    /* The content of a TC_WAL_PREPARE entry that no CONFIRM or CANCEL has followed yet. */
    tc_buffer pending;
} tc_wal_state;

/* Without a folder the state is temporary. Caller owns *out. The context's memory, what context->fs
 * points at, and the publish addresses must outlive it. */
TC_MUST_CHECK tc_status tc_wal_state_open(const tc_context *context, const char *folder,
                                          const char *const *addresses, size_t address_count,
                                          tc_wal_state **out, tc_error *err);
/* Accepts NULL. */
void tc_wal_state_close(tc_wal_state *state);

/* Takes the WAL lock, then applies the records that other processes have appended. `database` is
 * the caller's handle on the same folder, and NULL while a temporary one has no table. `context`
 * must last until the unlock. */
TC_MUST_CHECK tc_status tc_wal_state_lock(tc_wal_state *state, const tc_context *context,
                                          tc_database *database, tc_error *err);
/* Writes a checkpoint if one is due, and releases the lock. If `status` is TC_OK, it then waits
 * until every record written or read under the lock is durable. Returns `status`, or the error of
 * that sync. */
TC_MUST_CHECK tc_status tc_wal_state_unlock(tc_wal_state *state, tc_status status, tc_error *err);
/* Releases the lock without a sync. Only for a caller that wrote nothing and will show no data that
 * it saw, since that may not be durable yet. */
void tc_wal_state_unlock_no_sync(tc_wal_state *state);

/* The wall-clock time `micros` from now, for a timed wait. */
struct timespec tc_deadline_after(int64_t micros);

static inline bool tc_wal_state_is_writable(const tc_wal_state *state)
{
    return state->wal.write_error == 0;
}

/* These give NULL if there is none. */
tc_live_definition *tc_wal_state_find(const tc_wal_state *state, const char *name);
tc_live_definition *tc_wal_state_find_function(const tc_wal_state *state, const char *name);
tc_memtable *tc_wal_state_find_memtable(const tc_wal_state *state, const char *name);
/* The first active definition whose source has this name. */
tc_live_definition *tc_wal_state_find_reader(const tc_wal_state *state, const char *name);

/* Calls `offer` with the name of each stream, transform and view. */
void tc_wal_state_list(const tc_wal_state *state, void (*offer)(void *to, const char *name),
                       void *to);

/* A WAL record is one commit, and consists of entries of these kinds. The numbers are stored:
 * append only. */
typedef enum {
    TC_WAL_DEFINE = 1, /* a StreamDefinition, which replaces any function of its name */
    TC_WAL_DROP,
    TC_WAL_DROP_FUNCTION,
    TC_WAL_ACTIVATE,
    TC_WAL_DEACTIVATE,
    TC_WAL_STATES,  /* batches of a view's keys and states */
    TC_WAL_REMOVE,  /* batches of a view's keys */
    TC_WAL_TABLE,   /* starts a memtable: the table's id, the time, and its TableDefinition */
    TC_WAL_ROWS,    /* batches for a memtable */
    TC_WAL_STORED,  /* all memtables have been flushed */
    TC_WAL_PREPARE, /* a write transaction's id, then entries that count only if it commits */
    TC_WAL_CONFIRM,
    TC_WAL_CANCEL,
} tc_wal_entry_kind;

/* An entry's content is what is appended to the record between these two calls. */
size_t tc_wal_entry_begin(tc_buffer *record, tc_wal_entry_kind kind, const char *name);
void tc_wal_entry_end(tc_buffer *record, size_t begun);
void tc_wal_entry_add(tc_buffer *record, tc_wal_entry_kind kind, const char *name,
                      const void *bytes, size_t length);
/* Adds an entry with any number of rows. */
TC_MUST_CHECK tc_status tc_wal_entry_add_rows(tc_buffer *record, tc_wal_entry_kind kind,
                                              const char *name, const tc_batch *rows,
                                              tc_error *err);
TC_MUST_CHECK tc_status tc_wal_entry_add_table(tc_buffer *record, const tc_stored_table *table,
                                               int64_t now, tc_error *err);

/* Applies the record and appends it to the WAL. After a failure, the caller may only unlock. */
TC_MUST_CHECK tc_status tc_wal_state_commit(tc_wal_state *state, tc_buffer *record, tc_error *err);
/* The same, and commits the write transaction too. If that has loaded rows, both take effect or
 * neither does. */
TC_MUST_CHECK tc_status tc_wal_state_commit_jointly(tc_wal_state *state, tc_buffer *record,
                                                    tc_write_txn *txn, tc_error *err);
/* Commits a record of one entry. */
TC_MUST_CHECK tc_status tc_wal_state_commit_entry(tc_wal_state *state, tc_wal_entry_kind kind,
                                                  const char *name, const void *bytes,
                                                  size_t length, tc_error *err);

/* Defined in stream/wal/entries.c, for stream/wal/wal_state.c. */
TC_MUST_CHECK tc_status tc_wal_state_apply(void *state, const char *bytes, size_t length,
                                           tc_error *err);
TC_MUST_CHECK tc_status tc_wal_state_resolve_pending(tc_wal_state *state, bool is_committed,
                                                     tc_error *err);
void tc_wal_state_reset(void *self);
TC_MUST_CHECK tc_status tc_wal_state_write_checkpoint(void *state, tc_wal *fresh, tc_error *err);
