/* Tercet as a library: SQL over Arrow C streams and files, and LTTB and M4 over plain arrays.
 *
 * Every pointer is borrowed for the call unless its comment says otherwise. The library never
 * prints, exits or handles a signal, and no thread of its own outlives a call. */
#ifndef TERCET_H
#define TERCET_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Apache Arrow's C data and stream interfaces, under the guards that all copies of them share. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

#pragma GCC visibility push(default)

/* Later versions may add to these. */
typedef enum {
    TERCET_OK,
    TERCET_ERROR_USAGE,       /* an argument or a setting */
    TERCET_ERROR_QUERY,       /* the SQL */
    TERCET_ERROR_DATA,        /* a bad value, a malformed input, or one past a stated limit */
    TERCET_ERROR_MEMORY,      /* the memory limit, or the machine's memory */
    TERCET_ERROR_IO,          /* a file, an object store or a registered stream */
    TERCET_ERROR_INTERRUPTED, /* tercet_interrupt, or a timeout */
} tercet_status;

/* Filled in by a call that fails, unless NULL is passed for it. */
typedef struct {
    char message[2048]; /* the cause; further lines give the place and a hint */
} tercet_error;

/* Such as "0.1.0". */
const char *tercet_version(void);

/* For one thread at a time. Separate ones may be used at once, on the same folder too. */
typedef struct tercet_db tercet_db;

/* `folder` holds the stored tables and is made if new; with NULL they last until tercet_close.
 * `settings` is NULL, or a list that ends in NULL: "threads=4", "memory-limit=256MiB",
 * "spill-dir=/scratch", "intervals=duration". Caller owns *out, which is NULL on failure. */
tercet_status tercet_open(const char *folder, const char *const *settings, tercet_db **out,
                          tercet_error *error);
/* Results stay valid. Accepts NULL. */
void tercet_close(tercet_db *db);

/* Runs statements up to the first failure. *out gets the whole result of the last one that returns
 * rows, or no columns if none does. Caller releases *out, and each schema and array from it, in any
 * order and on any thread. On failure out->release is NULL. `out` may be NULL. */
tercet_status tercet_query(tercet_db *db, const char *sql, struct ArrowArrayStream *out,
                           tercet_error *error);

/* The value of $1, $2 and so on. It is never read as SQL. */
typedef struct {
    const char *type; /* such as "DOUBLE"; with NULL its use decides, as for a quoted literal */
    const char *text; /* as a cast from text reads it; NULL for SQL's NULL */
} tercet_parameter;

/* As tercet_query. All the statements see the same parameters. */
tercet_status tercet_query_parameters(tercet_db *db, const char *sql,
                                      const tercet_parameter *parameters, size_t count,
                                      struct ArrowArrayStream *out, tercet_error *error);
/* Another stream over a result of tercet_query, from its first row. Caller releases *out. */
tercet_status tercet_reread(const struct ArrowArrayStream *result, struct ArrowArrayStream *out,
                            tercet_error *error);
/* What the last query had to say besides, such as rows that it skipped, a line each. Valid until
 * the next query. */
const char *tercet_notices(const tercet_db *db);
/* Makes the running query fail soon. Safe on any thread and in a signal handler. */
void tercet_interrupt(tercet_db *db);

/* Makes a table of a stream of record batches, in place of any registered under that name. Reads
 * the stream to its end and releases it, also on failure. Its arrays are not copied: they are kept
 * until the name is dropped, replaced or closed. A NULL `stream` only forgets the name. */
tercet_status tercet_register(tercet_db *db, const char *name, struct ArrowArrayStream *stream,
                              tercet_error *error);

/* Both write the rising indexes of the points that SQL's LTTB(N => n) or M4(WIDTH => width) keeps,
 * and their number. Times must not fall. `picks` has room for `n`, or for 4 * `width`, or for
 * `count` if that is less. They run on the calling thread, and any number may run at once. */
tercet_status tercet_lttb(const int64_t *times, const double *values, size_t count, size_t n,
                          size_t *picks, size_t *pick_count, tercet_error *error);
tercet_status tercet_m4(const int64_t *times, const double *values, size_t count, size_t width,
                        size_t *picks, size_t *pick_count, tercet_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
