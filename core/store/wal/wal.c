#include "store/wal/wal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/atomic_file.h"
#include "store/catalog/pin.h"

tc_status tc_wal_open(tc_wal *wal, const tc_fs *fs, const char *folder, tc_error *err)
{
    snprintf(wal->path, sizeof wal->path, "%s/" TC_WAL_NAME, folder);
    wal->folder = (tc_file){fs, open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), .name = folder};
    return wal->folder.fd >= 0 ? TC_OK
                               : tc_fail_errno(err, "cannot open the database '%s'", folder);
}

void tc_wal_close(tc_wal *wal)
{
    tc_file_close(&wal->log.file);
    tc_file_close(&wal->folder);
}

tc_status tc_wal_lock(tc_wal *wal, const tc_context *context, tc_error *err)
{
    for (long pause = 0; flock(wal->folder.fd, LOCK_EX | LOCK_NB) != 0;) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return tc_fail_errno(err, "cannot lock the folder of '%s'", wal->path);
        if (tc_lock_pause(context, &pause, err) != TC_OK) {
            tc_error_hint(err, "it was waiting for another process, which holds the lock on the "
                               "database's folder");
            return TC_ERR_CANCELLED;
        }
    }
    return TC_OK;
}

void tc_wal_unlock(tc_wal *wal)
{
    flock(wal->folder.fd, LOCK_UN);
}

/* An open file keeps its inode number from being used again. */
bool tc_wal_is_replaced(const tc_wal *wal)
{
    struct stat facts;
    if (stat(wal->path, &facts) != 0)
        return errno != ENOENT || wal->log.file.fd >= 0;
    return wal->log.file.fd < 0 || facts.st_ino != wal->log.inode;
}

/* A new file's checkpoint is synced and covers all of the old file, so everything written so far
 * counts as durable. */
uint64_t tc_wal_advance(tc_wal *wal, const tc_log_file *log)
{
    pthread_mutex_lock(&wal->mutex);
    if (log->file.fd != wal->log.file.fd) {
        while (wal->is_syncing)
            pthread_cond_wait(&wal->synced, &wal->mutex);
        tc_file_close(&wal->log.file);
        wal->origin = wal->written;
        wal->durable = wal->origin + log->checkpoint_end;
    }
    wal->log = *log;
    const uint64_t position = wal->written = wal->origin + log->end;
    pthread_mutex_unlock(&wal->mutex);
    return position;
}

static tc_status refuse_broken(const tc_wal *wal, tc_error *err)
{
    tc_error_set(err, TC_ERR_IO, "the disk failed to sync '%s'", wal->path);
    tc_error_hint(err, "statements that were waiting for it may or may not have taken effect; "
                       "check the disk, then restart");
    return TC_ERR_IO;
}

/* Whoever renamed the file may have died before syncing the folder, and a power cut would then
 * bring the old file back. So the writer of its first record syncs the folder too. */
tc_status tc_wal_append(tc_wal *wal, tc_buffer *record, bool frees_space, uint64_t *position,
                        tc_error *err)
{
    pthread_mutex_lock(&wal->mutex);
    const uint64_t durable = wal->durable - wal->origin;
    const bool is_broken = wal->is_broken;
    pthread_mutex_unlock(&wal->mutex);
    if (is_broken)
        return refuse_broken(wal, err);
    tc_log_file log = wal->log;
    if (log.end == log.checkpoint_end && !log.write_error)
        TC_TRY(tc_file_sync_folder(&log.file, wal->folder.name, err));
    const tc_status status = tc_log_file_append(&log, record, durable, frees_space, err);
    *position = tc_wal_advance(wal, &log);
    return status;
}

/* The old file is synced first, so that both hold the same whichever of them a power cut leaves.
 * If the folder fails to sync, the new one must take no records. */
tc_status tc_wal_replace(tc_wal *wal, const tc_log_file *fresh, tc_error *err)
{
    TC_TRY(tc_wal_sync(wal, wal->written, err));
    const tc_status status = tc_file_publish(&fresh->file, err);
    const bool is_broken = status != TC_OK && tc_wal_is_replaced(wal);
    pthread_mutex_lock(&wal->mutex);
    wal->is_broken |= is_broken;
    pthread_mutex_unlock(&wal->mutex);
    return status;
}

tc_status tc_wal_sync(tc_wal *wal, uint64_t position, tc_error *err)
{
    pthread_mutex_lock(&wal->mutex);
    while (wal->durable < position && !wal->is_broken) {
        if (wal->is_syncing) {
            pthread_cond_wait(&wal->synced, &wal->mutex);
            continue;
        }
        const uint64_t written = wal->written;
        const tc_file file = wal->log.file;
        const bool is_read_only = wal->log.write_error != 0;
        wal->is_syncing = true;
        pthread_mutex_unlock(&wal->mutex);
        const int result = file.fs->sync ? file.fs->sync(file.fs, file.fd) : fdatasync(file.fd);
        /* Some file systems that cannot be written cannot be synced either. */
        const bool is_synced = result == 0 || (is_read_only && errno == EINVAL);
        pthread_mutex_lock(&wal->mutex);
        wal->is_syncing = false;
        wal->is_broken |= !is_synced;
        wal->durable = is_synced ? written : wal->durable;
        pthread_cond_broadcast(&wal->synced);
    }
    const bool is_durable = wal->durable >= position;
    pthread_mutex_unlock(&wal->mutex);
    return is_durable ? TC_OK : refuse_broken(wal, err);
}
