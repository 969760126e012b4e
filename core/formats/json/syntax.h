/* Where the records of a JSON file end, found without parsing them. */
#pragma once
#include "base/error.h"

/* The numbers travel between processes. */
typedef enum {
    TC_JSON_LINES,      /* every line break ends a record */
    TC_JSON_SEQUENCE,   /* indented objects: a line break between two of them does */
    TC_JSON_ONE_ARRAY,  /* a comma between two elements does */
    TC_JSON_COLLECTION, /* the same, in the features of GeoJSON's FeatureCollection */
    TC_JSON_FORMS,
} tc_json_form;

static inline bool tc_json_form_is_array(tc_json_form form)
{
    return form == TC_JSON_ONE_ARRAY || form == TC_JSON_COLLECTION;
}

/* All zero where a record begins. */
typedef struct {
    int64_t depth;
    bool is_in_string, is_escaped;
    bool has_ended; /* the array was closed, so the last record goes on to the end of the file */
} tc_json_state;

/* Goes on from *state, and leaves there the state at the returned offset: that of the byte which
 * ends the record, or `length` if the text ends first. */
size_t tc_json_record_end(tc_json_form form, const char *text, size_t length, tc_json_state *state);

/* What a run of bytes does to the state. The arrays are indexed by whether it begins in a string.
 */
typedef struct {
    const char *text;
    size_t length;
    int64_t depth[2], least_depth[2];
    bool has_odd_quotes, ends_escaped;
} tc_json_transition;

/* Borrows the text. */
tc_json_transition tc_json_pass(tc_json_form form, const char *text, size_t length);
tc_json_state tc_json_after(const tc_json_transition *transition, tc_json_state state);
