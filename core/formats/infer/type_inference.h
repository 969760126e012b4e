/* Type inference: from a column's profile to its converter, which says how its cells become
 * values. */
#pragma once
#include "formats/infer/profile.h"

/* Why a column is text. */
typedef enum {
    TC_TEXT_BY_REQUEST, /* or it is not text */
    TC_TEXT_WORDS,      /* most cells are words */
    TC_TEXT_IDS,        /* whole numbers, some with leading zeros or too long for INT64 */
    TC_TEXT_CLOCKS,
    TC_TEXT_SETTINGS, /* an instrument's, listed beside the first rows */
} tc_text_cause;

typedef struct {
    tc_type type;
    unsigned kinds;      /* of the cells that fit, beside missing ones */
    char decimal;        /* 0 while nothing shows which */
    bool may_be_grouped; /* a whole number among its cells, which are like 1.234, would raise doubt
                          */
    tc_date_order order;
    bool order_is_given;
    const char *time_format; /* NULL for the usual spellings */
    bool is_declared; /* then a time may be finer than the type, or have an offset that it lacks */
    bool ignores_offsets; /* unless the type has a zone; else they are converted to the session's */
    uint32_t clock;       /* the column that has this one's time of day, or TC_NO_CELL */
    tc_text_cause text_cause;
} tc_converter;

typedef struct {
    const tc_read_options *options;
    char separator;
    bool has_header;
    bool has_features; /* of GeoJSON */
    bool is_declared;
    bool saw_every_cell;
    size_t width;
    tc_field *fields; /* get their types, unless they are declared */
    const tc_column_profile *profile;
} tc_inference_input;

void tc_infer_converters(const tc_inference_input *evidence, tc_converter *out);

/* Whether some of the counted cells can be read in two ways. */
bool tc_converter_is_ambiguous(const tc_converter *converter, const tc_column_profile *profile);
/* Appends what is worth knowing about it, if anything. */
void tc_converter_describe(const tc_converter *converter, const tc_column_profile *profile,
                           const tc_schema *schema, tc_buffer *out);
/* Tells the user of a choice that they may not expect. */
void tc_converter_announce(const tc_converter *converter, const tc_column_profile *profile,
                           const char *name, const tc_schema *schema, const tc_context *context);
