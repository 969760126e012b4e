#include "api/db.h"

#include "api/arrow/table.h"
#include "api/call.h"
#include "api/result.h"
#include "api/settings.h"
#include "base/text/utf8.h"
#include "session/request.h"

const char *tercet_version(void)
{
    return TERCET_VERSION;
}

static void keep_notice(void *self, const char *message)
{
    tercet_db *db = self;
    pthread_mutex_lock(&db->lock);
    tc_buffer_printf(&db->notices, "%s\n", message);
    pthread_mutex_unlock(&db->lock);
}

static tc_status open_db(const char *folder, const char *const *settings, tercet_db **out,
                         tc_error *err)
{
    tc_api_settings chosen;
    tc_api_budgets *budgets;
    TC_NEEDS(out, err);
    *out = NULL;
    TC_TRY(tc_api_settings_parse(settings, &chosen, err));
    TC_TRY(tc_api_budgets_create(chosen.memory_limit, chosen.spill_dir, &budgets, err));
    const size_t path_bytes = folder ? strlen(folder) + 1 : 0;
    tercet_db *db = tc_alloc(budgets->memory, 1, sizeof *db + path_bytes, err);
    if (!db) {
        tc_refcount_drop(&budgets->refcount);
        return TC_ERR_MEMORY;
    }
    *db = (tercet_db){.budgets = budgets,
                      .prefers_durations = chosen.prefers_durations,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .notices.memory = budgets->memory};
    const tc_session_settings session = {
        .memory = budgets->memory,
        .fs = &budgets->fs,
        .threads = chosen.threads,
        .cancelled = &db->is_interrupted,
        .listener = {keep_notice, db},
        .database = folder ? memcpy(db->folder, folder, path_bytes) : NULL,
    };
    const tc_status status = tc_session_create(&session, &db->session, err);
    if (status == TC_OK)
        *out = db;
    else
        tercet_close(db);
    return status;
}

tercet_status tercet_open(const char *folder, const char *const *settings, tercet_db **out,
                          tercet_error *error)
{
    tc_api_call call;
    tc_api_begin(&call);
    return tc_api_end(&call, open_db(folder, settings, out, &call.err), error);
}

void tercet_close(tercet_db *db)
{
    if (!db)
        return;
    tc_api_budgets *budgets = db->budgets;
    tc_session_destroy(db->session);
    tc_buffer_release(&db->notices);
    tc_free(db);
    tc_refcount_drop(&budgets->refcount);
}

typedef struct {
    const tercet_db *db;
    struct ArrowArrayStream *out;
} destination;

static void release_stream(struct ArrowArrayStream *stream)
{
    if (stream && stream->release)
        stream->release(stream);
}

static tc_status take_result(void *self, const tc_result *result, tc_error *err)
{
    const destination *to = self;
    release_stream(to->out);
    return to->out ? tc_result_stream_open(to->db->budgets, result, to->db->prefers_durations,
                                           to->out, err)
                   : TC_OK;
}

static tc_status convert_parameter(const tercet_parameter *given, tc_parameter *out, tc_error *err)
{
    *out = (tc_parameter){TC_TYPE(NULL), given->text};
    if (given->text && !tc_utf8_is_valid(given->text, strlen(given->text)))
        return tc_fail(err, TC_ERR_USAGE, "the text is not UTF-8");
    return given->type ? tc_type_find(given->type, &out->type, err) : TC_OK;
}

static tc_status run(tercet_db *db, const char *sql, const tercet_parameter *given, size_t count,
                     struct ArrowArrayStream *out, tc_error *err)
{
    tc_parameter *parameters =
        count ? tc_alloc(db->budgets->memory, count, sizeof *parameters, err) : NULL;
    tc_status status = count && !parameters ? TC_ERR_MEMORY : TC_OK;
    for (size_t i = 0; status == TC_OK && i < count; i++)
        if ((status = convert_parameter(&given[i], &parameters[i], err)) != TC_OK)
            tc_error_place(err, "parameter $%zu", i + 1);
    const tc_session_request request = {.parameters = parameters,
                                        .parameter_count = count,
                                        .handler = take_result,
                                        .self = &(destination){db, out}};
    if (status == TC_OK)
        status = tc_session_run_request(db->session, sql, strlen(sql), &request, err);
    tc_free(parameters);
    return status;
}

static tc_status query(tercet_db *db, const char *sql, const tercet_parameter *parameters,
                       size_t count, struct ArrowArrayStream *out, tc_error *err)
{
    TC_NEEDS(db, err);
    TC_NEEDS(sql, err);
    if (count > 0)
        TC_NEEDS(parameters, err);
    db->is_interrupted = false;
    tc_buffer_release(&db->notices);
    db->notices = (tc_buffer){.memory = db->budgets->memory};
    TC_TRY(run(db, sql, parameters, count, out, err));
    TC_TRY(tc_buffer_check(&db->notices, err));
    return out && !out->release ? tc_result_stream_open(db->budgets, NULL, false, out, err) : TC_OK;
}

tercet_status tercet_query(tercet_db *db, const char *sql, struct ArrowArrayStream *out,
                           tercet_error *error)
{
    return tercet_query_parameters(db, sql, NULL, 0, out, error);
}

tercet_status tercet_query_parameters(tercet_db *db, const char *sql,
                                      const tercet_parameter *parameters, size_t count,
                                      struct ArrowArrayStream *out, tercet_error *error)
{
    tc_api_call call;
    tc_api_begin(&call);
    if (out)
        *out = (struct ArrowArrayStream){0};
    const tc_status status = query(db, sql, parameters, count, out, &call.err);
    if (status != TC_OK)
        release_stream(out);
    return tc_api_end(&call, status, error);
}

const char *tercet_notices(const tercet_db *db)
{
    return db && db->notices.data ? db->notices.data : "";
}

void tercet_interrupt(tercet_db *db)
{
    if (db)
        db->is_interrupted = true;
}

static tc_status register_stream(tercet_db *db, const char *name, struct ArrowArrayStream *stream,
                                 tc_error *err)
{
    tc_table *table = NULL;
    TC_NEEDS(db, err);
    TC_NEEDS(name, err);
    if (stream)
        TC_TRY(tc_arrow_table_open(db->budgets->memory, name, stream, &table, err));
    return tc_session_set_table(db->session, name, table, err);
}

/* The stream's callbacks are the host's code, so this leaves its floating-point modes alone. */
tercet_status tercet_register(tercet_db *db, const char *name, struct ArrowArrayStream *stream,
                              tercet_error *error)
{
    tc_error err;
    const tc_status status = register_stream(db, name, stream, &err);
    release_stream(stream);
    return tc_api_report(status, &err, error);
}
