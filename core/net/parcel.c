#include "net/parcel.h"

typedef struct {
    tc_parcel parcel;
    tc_text text;
} text_parcel;

static void destroy_text_parcel(tc_parcel *parcel)
{
    tc_text_release(&((text_parcel *)parcel)->text);
    tc_free(parcel);
}

tc_status tc_parcel_from_text(tc_text *text, uint64_t rows, tc_parcel **out, tc_error *err)
{
    *out = NULL;
    TC_TRY(tc_text_check(text, err));
    text_parcel *made = tc_alloc(text->memory, 1, sizeof *made, err);
    if (!made)
        return TC_ERR_MEMORY;
    made->parcel = (tc_parcel){
        .destroy = destroy_text_parcel, .bytes = text->data, .length = text->length, .rows = rows};
    made->text = *text;
    *text = (tc_text){.memory = text->memory};
    *out = &made->parcel;
    return TC_OK;
}

void tc_parcel_destroy(tc_parcel *parcel)
{
    if (parcel)
        parcel->destroy(parcel);
}
