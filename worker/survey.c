/* A schema discovery stage: the worker describes the files of its shard of a table. */
#include "formats/file_table.h"
#include "formats/option_codec.h"
#include "worker/crew.h"

static tc_status survey_shard(void *self, const Tercet__Piece *piece, tc_error *err)
{
    (void)piece;
    tc_crew *crew = self;
    const Tercet__Work *work = crew->start->work;
    const char *table = work->table ? work->table : "";
    const tc_shard_spec *shard = tc_worker_spec_shard(crew->site->spec, table);
    if (!shard) {
        tc_error_set(err, TC_ERR_CLUSTER, "its cluster file gives it no shard of %s", table);
        tc_error_hint(err, "restart the worker with the coordinator's cluster file");
        return TC_ERR_CLUSTER;
    }
    tc_file_spec spec = {.patterns = shard->patterns.items,
                         .pattern_count = shard->patterns.count,
                         .option_count = work->n_file_options};
    TC_TRY(tc_options_from_message(work->file_options, spec.option_count, &crew->arena,
                                   &spec.options, err));
    tc_text_clear(&crew->survey);
    TC_TRY(tc_file_survey(&crew->context, &spec, work->every_cell, &crew->survey, err));
    TC_TRY(tc_text_check(&crew->survey, err));
    if (crew->survey.length > TC_MAX_ENVELOPE_BYTES / 2)
        return tc_fail(err, TC_ERR_LIMIT, "the shard of %s has too many files to describe", table);
    Tercet__Outcome *outcome = &crew->task->outcome;
    outcome->has_survey = true;
    outcome->survey = (ProtobufCBinaryData){crew->survey.length, (uint8_t *)crew->survey.data};
    return TC_OK;
}

tc_status tc_survey_run(tc_crew *crew, tc_error *err)
{
    TC_TRY(tc_crew_await_go(crew, err));
    return tc_crew_read_pieces(crew, survey_shard, crew, err);
}
