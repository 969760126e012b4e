/* One file of the write-ahead log: a header, then checksummed records, of which the first are a
 * checkpoint of all earlier history. docs/internals/format.md has its layout. Reading needs no
 * lock, even while another process appends. Single-threaded. */
#pragma once
#include "base/buffer.h"
#include "base/os/file.h"

#define TC_FORMAT_VERSION 2
#define TC_MAX_WAL_RECORD_BYTES ((size_t)1 << 30)
#define TC_MAX_GENERATION (INT64_C(1) << 60)

typedef struct {
    tc_file file; /* closed if there is none */
    ino_t inode;
    int write_error; /* errno, if it could be opened only for reading */

    /* From its header. Version 1 has no generations, and no id. */
    uint64_t format, checkpoint_end;
    int64_t checkpoint; /* the generation of the checkpoint's records */
    uint64_t database_id;

    /* How far it has been read or written. */
    uint64_t end;
    int64_t generation; /* of the record that ends there */
    bool has_torn_tail; /* something that is no whole record lies after `end` */
    bool is_examined;   /* all that lies after `end` has been looked at once */
} tc_log_file;

#define TC_LOG_FILE_CLOSED ((tc_log_file){.file.fd = -1})

/* Leaves *out closed if there is no such file. `path` must outlive it. */
TC_MUST_CHECK tc_status tc_log_file_open(const tc_fs *fs, const char *path, tc_log_file *out,
                                         tc_error *err);
/* Makes the next read start with the first record. */
void tc_log_file_rewind(tc_log_file *log);

typedef struct {
    tc_memory *memory;
    /* NULL passes over the records. */
    tc_status (*take)(void *self, int64_t generation, const char *bytes, size_t length,
                      tc_error *err);
    void *self;
    int64_t last_generation; /* 0 for all that there are */
} tc_log_reader;

/* Gives the reader the whole records after `end`. After a failure, `end` is that of the last record
 * that was taken. */
TC_MUST_CHECK tc_status tc_log_file_read(tc_log_file *log, tc_log_reader reader, tc_error *err);

/* The rest writes, which needs the WAL lock and a file that has been read to its end. */

/* Empties the buffer, and reserves room for a record's header. */
void tc_wal_record_start(tc_buffer *record);
bool tc_wal_record_is_empty(const tc_buffer *record);

/* Does not sync. `durable` is how much of the file is known to be on the disk. Only a record that
 * `frees_space` may use up the room that is kept for a full disk. After a failure the record is not
 * whole, and so counts for nothing. */
TC_MUST_CHECK tc_status tc_log_file_append(tc_log_file *log, tc_buffer *record, uint64_t durable,
                                           bool frees_space, tc_error *err);

/* Starts a file that is to replace `path`. Add its checkpoint, end that, and call tc_file_publish.
 */
TC_MUST_CHECK tc_status tc_log_file_begin(const tc_fs *fs, const char *path, int64_t checkpoint,
                                          uint64_t database_id, tc_log_file *out, tc_error *err);
TC_MUST_CHECK tc_status tc_log_file_add_to_checkpoint(tc_log_file *log, tc_buffer *record,
                                                      tc_error *err);
TC_MUST_CHECK tc_status tc_log_file_end_checkpoint(tc_log_file *log, tc_error *err);
