/* What every part of one running statement shares. Outlives all that is made with it. */
#pragma once
#include <stdatomic.h>

#include "base/memory.h"
#include "base/os/file.h"

typedef struct tc_zone tc_zone; /* data/time/time_zone.h */

typedef struct {
    _Atomic uint64_t rows_scanned, rows_skipped;
    _Atomic uint64_t bytes_shuffled, bytes_spilled;
    _Atomic uint64_t pages_read, pages_total;
    /* Chunks that fragments kept for other workers, those fetched, and the waits for them. */
    _Atomic uint64_t chunks_kept, chunks_fetched, fetch_round_trips;
    _Atomic uint64_t retries;
    /* Above 0 if the times of a partition in this process's memory did not arrive in order. */
    _Atomic uint64_t steps_back;
    _Atomic uint64_t bytes_read, bytes_to_read; /* progress of the scans */
} tc_counters;

/* Receives what the user should know although nothing failed. May be called from any thread. */
typedef struct {
    void (*say)(void *self, const char *message);
    void *self;
} tc_listener;

/* Hears of each time zone that a function's argument names. May be called from any thread. */
typedef struct {
    tc_status (*note)(void *self, const tc_zone *zone, tc_error *err);
    void *self;
} tc_zone_observer;

typedef struct {
    tc_memory *memory;
    const tc_fs *fs;
    unsigned threads;
    const tc_zone *zone;            /* NULL is UTC */
    int64_t now;                    /* microseconds since the epoch, fixed for the statement */
    int64_t transaction_start;      /* in the same unit; what now() gives */
    int64_t deadline;               /* on tc_clock_steady; 0 for none */
    int64_t lock_timeout_ns;        /* for each wait for a table's lock; 0 for none */
    const atomic_bool *cancelled;   /* may be NULL */
    tc_listener listener;           /* `say` may be NULL */
    tc_zone_observer zone_observer; /* `note` may be NULL */
    bool binds_first_release;       /* while a query that release 0.1.0 stored is bound */
    int32_t shuffle_chunk_rows;     /* above 0, fragments keep all ordered rows in such chunks */
    tc_counters counters;
} tc_context;

/* The other values of shuffle_chunk_rows. */
enum {
    TC_CHUNKS_OFF = -1,
    TC_CHUNKS_AUTO = 0,
};
#define TC_MOST_SHUFFLE_CHUNK_ROWS 2048

/* TC_ERR_CANCELLED after an interrupt or the deadline. Call between batches. */
TC_MUST_CHECK tc_status tc_context_check(const tc_context *context, tc_error *err);

TC_PRINTF(2) void tc_context_notice(const tc_context *context, const char *format, ...);

/* A copy for side work, such as an estimate: its counters start at zero and it gives no notices. */
tc_context tc_context_apart(const tc_context *context);

/* The size of one thread's largest working buffer: a small part of the budget. */
size_t tc_context_work_bytes(const tc_context *context);

/* `wanted` threads (0: one for each usable core), or fewer where the budget cannot feed them. */
unsigned tc_threads_for(const tc_memory *memory, unsigned wanted);
