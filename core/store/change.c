/* The commit of the catalog. A write transaction first writes its segment files, under names that
 * no one else uses, and syncs each. Meanwhile it lists what it will do to the catalog as deltas in
 * memory. To commit, it syncs the segments' folder, then applies all deltas in one SQLite
 * transaction, which raises the generation by one (store/edits.c). That is the only step in which
 * writers wait for each other, and where conflicts between them are found.
 *
 * Before its first segment, it pins its load and leaves a marker file in the folder of loads. A
 * commit removes the marker. After a failure or a crash the marker stays but the pin ends, so
 * garbage collection knows to delete the files that the catalog does not list.
 *
 * Invariant: the catalog never names a segment that is not whole on the disk. */
#include "store/change.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "store/claim.h"
#include "store/edits.h"
#include "store/load.h"

struct tc_change {
    tc_database *database;
    tc_context *context;
    tc_bounds_encoding encoding;
    uint64_t load;
    uint32_t segment_count;
    _Atomic uint64_t rows;
    tc_file claim;         /* on the load, from its first segment on */
    char marker[PATH_MAX]; /* tells garbage collection to check this load's files */

    pthread_mutex_t lock; /* guards the pin and the rest while a load runs */
    tc_arena arena;
    tc_edit *edits;
    size_t edit_count, edit_capacity;
};

/* Below TC_FIRST_LOAD_CLAIM, and not 0. */
static tc_status draw_id(uint64_t *out, tc_error *err)
{
    if (getentropy(out, sizeof *out) != 0)
        return tc_fail_errno(err, "cannot draw a random number");
    *out = (*out >> 3) + 1;
    return TC_OK;
}

tc_status tc_change_begin(tc_database *database, tc_context *context, tc_bounds_encoding encoding,
                          tc_change **out, tc_error *err)
{
    uint64_t load;
    *out = NULL;
    TC_TRY(draw_id(&load, err));
    tc_change *change = *out = tc_alloc(context->memory, 1, sizeof *change, err);
    if (!change)
        return TC_ERR_MEMORY;
    *change = (tc_change){database,
                          context,
                          encoding,
                          load,
                          .claim = TC_FILE_CLOSED,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .arena.memory = context->memory};
    return TC_OK;
}

void tc_change_destroy(tc_change *change)
{
    if (!change)
        return;
    tc_file_close(&change->claim);
    tc_arena_release(&change->arena);
    tc_free(change->edits);
    tc_free(change);
}

/* Copies the name and the message that the delta points at. */
static tc_status add_edit(tc_change *change, tc_edit edit, tc_error *err)
{
    tc_arena *arena = &change->arena;
    TC_TRY(tc_grow(arena->memory, &change->edits, &change->edit_capacity, change->edit_count + 1,
                   sizeof edit, err));
    edit.table_name = tc_arena_string(arena, edit.table_name, strlen(edit.table_name), err);
    edit.message = tc_arena_string(arena, edit.message, edit.length, err);
    if (!edit.table_name || !edit.message)
        return TC_ERR_MEMORY;
    change->edits[change->edit_count++] = edit;
    return TC_OK;
}

tc_status tc_change_create_table(tc_change *change, const tc_table_definition *definition,
                                 uint64_t *id, tc_error *err)
{
    tc_text message = {.memory = change->context->memory};
    TC_TRY(draw_id(id, err));
    tc_status status = tc_definition_encode(definition, &message, err);
    if (status == TC_OK)
        status = add_edit(change,
                          (tc_edit){TC_EDIT_CREATE_TABLE, *id, definition->name,
                                    .message = message.data, .length = message.length},
                          err);
    tc_text_release(&message);
    return status;
}

tc_status tc_change_drop_table(tc_change *change, const tc_stored_table *table, tc_error *err)
{
    return add_edit(change,
                    (tc_edit){TC_EDIT_DROP_TABLE, table->id, .table_name = table->table.name}, err);
}

static tc_edit edit_of(tc_edit_kind kind, const tc_declaration *declaration)
{
    return (tc_edit){kind, declaration->kind, declaration->name, .message = declaration->sql,
                     .length = strlen(declaration->sql)};
}

tc_status tc_change_declare(tc_change *change, const tc_declaration *declaration, tc_error *err)
{
    return add_edit(change, edit_of(TC_EDIT_DECLARE, declaration), err);
}

tc_status tc_change_undeclare(tc_change *change, const tc_declaration *declaration, tc_error *err)
{
    return add_edit(change, edit_of(TC_EDIT_UNDECLARE, declaration), err);
}

tc_status tc_change_drop_segment(tc_change *change, const tc_stored_table *table,
                                 const tc_segment_entry *segment, tc_error *err)
{
    return add_edit(change,
                    (tc_edit){TC_EDIT_DROP_SEGMENT, table->id, table->table.name, segment->id,
                              .message = (const char *)segment->message.data,
                              .length = segment->message.len},
                    err);
}

static tc_status make_folder(const tc_database *database, const char *path, tc_error *err)
{
    if (mkdir(path, 0777) == 0)
        return tc_database_sync_folder(database, database->folder, err);
    return errno == EEXIST ? TC_OK : tc_fail_errno(err, "cannot make '%s'", path);
}

static tc_status create_file(const tc_database *database, const char *path, tc_file *out,
                             tc_error *err)
{
    *out = (tc_file){&database->fs, open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), path,
                     .is_regular = true};
    return out->fd >= 0 ? TC_OK : tc_fail_errno(err, "cannot write '%s'", path);
}

static tc_status announce_load(tc_change *change, tc_error *err)
{
    const tc_database *database = change->database;
    const int64_t claim = TC_FIRST_LOAD_CLAIM + (int64_t)change->load;
    tc_file marker;
    TC_TRY(make_folder(database, database->segments, err));
    TC_TRY(make_folder(database, database->loads, err));
    TC_TRY(tc_claim_take(database->claims_path, claim, claim + 1, &change->claim, err));
    snprintf(change->marker, sizeof change->marker, "%s/%s", database->loads,
             tc_segment_name_of((tc_segment_id){change->load, 0}).text);
    const tc_status status = create_file(database, change->marker, &marker, err);
    tc_file_close(status == TC_OK ? &marker : &change->claim);
    return status;
}

static tc_status write_file(const tc_change *change, const tc_segment_draft *draft,
                            tc_segment_id id, tc_text *entry, tc_error *err)
{
    const tc_database *database = change->database;
    char path[PATH_MAX];
    tc_file file;
    snprintf(path, sizeof path, "%s/%s", database->segments, tc_segment_name_of(id).text);
    TC_TRY(create_file(database, path, &file, err));
    tc_status status = tc_segment_write(change->context, draft, id, &file, entry, err);
    if (status == TC_OK && !database->is_temporary)
        status = tc_file_sync(&file, err);
    tc_file_close(&file);
    return status;
}

typedef struct {
    tc_change *change;
    tc_edit edit; /* what all its segments share */
    uint32_t first_number;
} loading;

static tc_status take_segment(void *self, uint32_t number, const tc_segment_draft *draft,
                              tc_error *err)
{
    const loading *job = self;
    tc_change *change = job->change;
    pthread_mutex_lock(&change->lock);
    tc_status status = change->claim.fd < 0 ? announce_load(change, err) : TC_OK;
    change->segment_count++;
    pthread_mutex_unlock(&change->lock);
    TC_TRY(status);

    tc_text entry = {.memory = change->context->memory};
    tc_edit edit = job->edit;
    edit.segment = (tc_segment_id){change->load, job->first_number + number};
    status = write_file(change, draft, edit.segment, &entry, err);
    edit.message = entry.data;
    edit.length = entry.length;
    change->rows += draft->rows->rows;
    pthread_mutex_lock(&change->lock);
    status = status == TC_OK ? add_edit(change, edit, err) : status;
    pthread_mutex_unlock(&change->lock);
    tc_text_release(&entry);
    return status;
}

static int compare_numbers(const void *left, const void *right)
{
    const tc_edit *a = left, *b = right;
    return a->segment.number < b->segment.number ? -1 : a->segment.number > b->segment.number;
}

tc_status tc_change_load(tc_change *change, uint64_t id, const tc_table_definition *definition,
                         tc_source *rows, const tc_snapshot *replaces, tc_error *err)
{
    const size_t first = change->edit_count;
    loading job = {change,
                   {TC_EDIT_ADD_SEGMENT, id, definition->name,
                    .rank = replaces ? tc_snapshot_generation(replaces) : 0},
                   change->segment_count};
    const tc_load_target target = {definition, change->encoding, take_segment, &job};
    TC_TRY(tc_load(change->context, rows, &target, err));
    if (change->edit_count > first)
        qsort(change->edits + first, change->edit_count - first, sizeof *change->edits,
              compare_numbers);
    return TC_OK;
}

uint64_t tc_change_rows(const tc_change *change)
{
    return change->rows;
}

unsigned tc_change_effects(const tc_change *change, const char *table)
{
    unsigned effects = 0;
    for (size_t i = 0; i < change->edit_count; i++) {
        const tc_edit_kind kind = change->edits[i].kind;
        if (!tc_names_match(change->edits[i].table_name, table))
            continue;
        effects |= kind == TC_EDIT_ADD_SEGMENT ? TC_CHANGE_LOADS : 0;
        effects |=
            kind == TC_EDIT_DROP_SEGMENT || kind == TC_EDIT_DROP_TABLE ? TC_CHANGE_REMOVES : 0;
    }
    return effects;
}

uint64_t tc_change_id(const tc_change *change)
{
    return change->load;
}

tc_status tc_change_open_loaded(const tc_change *change, uint64_t id,
                                const tc_table_definition *definition, tc_stored_table **out,
                                tc_error *err)
{
    const tc_database *database = change->database;
    tc_text message = {.memory = change->context->memory};
    *out = NULL;
    tc_status status = tc_definition_encode(definition, &message, err);
    if (status == TC_OK)
        status = tc_stored_table_create(message.memory, &database->fs, database->segments,
                                        message.data, message.length, out, err);
    tc_text_release(&message);
    for (size_t i = 0; status == TC_OK && i < change->edit_count; i++) {
        const tc_edit *edit = &change->edits[i];
        if (edit->kind == TC_EDIT_ADD_SEGMENT && edit->table == id)
            status = tc_stored_table_add(*out, edit->message, edit->length, err);
    }
    if (status != TC_OK) {
        tc_stored_table_destroy(*out);
        *out = NULL;
    }
    return status;
}

tc_status tc_change_commit(tc_change *change, tc_error *err)
{
    tc_database *database = change->database;
    if (change->edit_count == 0)
        return TC_OK;
    if (change->segment_count > 0)
        TC_TRY(tc_database_sync_folder(database, database->segments, err));
    TC_TRY(tc_context_check(change->context, err));
    TC_TRY(tc_edits_commit(&database->catalog, change->context, change->edits, change->edit_count,
                           err));
    if (change->segment_count > 0)
        unlink(change->marker);
    return TC_OK;
}
