/* An exchange message: encoded rows on their way from one process to another. It passes between
 * threads and sockets without being copied. */
#pragma once
#include "base/text.h"

typedef struct tc_parcel tc_parcel;

/* First member of whatever holds the bytes. */
struct tc_parcel {
    void (*destroy)(tc_parcel *parcel); /* from any thread */
    const char *bytes;                  /* not aligned */
    size_t length;
    uint64_t rows;
    /* For whoever queues it. */
    tc_parcel *next;
    uint32_t sender;
};

/* Takes the text's bytes and leaves it empty, unless this fails, as it does for a failed text.
 * Caller owns *out. */
TC_MUST_CHECK tc_status tc_parcel_from_text(tc_text *text, uint64_t rows, tc_parcel **out,
                                            tc_error *err);
/* Accepts NULL. */
void tc_parcel_destroy(tc_parcel *parcel);
