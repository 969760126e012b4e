#include "worker/packer.h"

#include "base/size.h"

/* Large enough that the cost of a message is small, and small enough to come from malloc. */
#define FULL_BYTES ((size_t)448 << 10)

tc_packer tc_packer_make(tc_crew *crew, uint32_t receiver, size_t peers)
{
    const size_t share = tc_memory_limit(crew->context.memory) / 64 / peers;
    return (tc_packer){.crew = crew,
                       .receiver = receiver,
                       .full_bytes = TC_MIN(share, FULL_BYTES),
                       .bytes = {.memory = crew->site->memory}};
}

void tc_packer_release(tc_packer *packer)
{
    tc_text_release(&packer->bytes);
}

tc_status tc_packer_flush(tc_packer *packer, tc_error *err)
{
    if (packer->rows == 0)
        return TC_OK;
    if (packer->bytes.length > TC_MAX_PARCEL_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "a batch of %s is too large to send: the limit is %s",
                       tc_size_print(packer->bytes.length).text,
                       tc_size_print(TC_MAX_PARCEL_BYTES).text);
    tc_parcel *parcel;
    TC_TRY(tc_parcel_from_text(&packer->bytes, packer->rows, &parcel, err));
    packer->rows = 0;

    tc_crew *crew = packer->crew;
    tc_crew_lock(crew);
    while (!tc_task_can_send(crew->task, packer->receiver))
        tc_crew_wait(crew);
    tc_task_send(crew->task, packer->receiver, parcel);
    tc_crew_unlock(crew);
    return TC_OK;
}

/* Sends what is there if `bytes` more would not fit, because growing the buffer would copy it. */
static tc_status make_room(tc_packer *packer, size_t bytes, tc_error *err)
{
    if (packer->bytes.length + bytes >= packer->bytes.capacity)
        TC_TRY(tc_packer_flush(packer, err));
    tc_text_reserve(&packer->bytes, packer->rows ? bytes : TC_MAX(bytes, packer->full_bytes));
    return tc_text_check(&packer->bytes, err);
}

tc_status tc_packer_add_groups(tc_packer *packer, uint64_t position, const tc_groups *groups,
                               tc_error *err)
{
    TC_TRY(make_room(packer, tc_parcel_groups_bound(groups), err));
    tc_parcel_put_groups(&packer->bytes, position, groups);
    packer->rows += groups->rows.rows;
    return tc_text_check(&packer->bytes, err);
}

typedef struct {
    tc_packer *lanes;
    uint32_t rank;
} returner;

static tc_status return_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                              bool *enough, tc_error *err)
{
    const returner *r = self;
    tc_packer *packer = &r->lanes[lane];
    *enough = false;
    TC_TRY(make_room(packer, tc_parcel_batch_bound(rows), err));
    tc_parcel_put_batch(&packer->bytes, tc_ranked_position(r->rank, position), rows);
    packer->rows += rows->rows;
    return tc_text_check(&packer->bytes, err);
}

static tc_status return_rest(void *self, unsigned lane, tc_error *err)
{
    return tc_packer_flush(&((returner *)self)->lanes[lane], err);
}

tc_status tc_packer_return_rows(tc_crew *crew, tc_source *source, uint32_t rank, tc_error *err)
{
    const unsigned threads = crew->context.threads;
    returner r = {tc_alloc(crew->context.memory, threads, sizeof *r.lanes, err), rank};
    if (!r.lanes)
        return TC_ERR_MEMORY;
    for (unsigned i = 0; i < threads; i++)
        r.lanes[i] = tc_packer_make(crew, tc_task_coordinator(crew->task), threads);
    const tc_status status =
        tc_source_drain(&crew->context, source, (tc_sink){return_batch, return_rest, &r}, err);
    for (unsigned i = 0; i < threads; i++)
        tc_packer_release(&r.lanes[i]);
    tc_free(r.lanes);
    return status;
}
