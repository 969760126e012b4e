/* What a command line says. Strings are borrowed from it. */
#pragma once
#include "data/value.h"
#include "output/plot/plot.h"
#include "output/writer.h"

typedef struct {
    const char **items;
    size_t count;
} tc_words;

/* Flags that were not given leave their members zero. */
typedef struct {
    tc_words operands;
    bool wants_help;

    const char *script_file;
    const char *database, *segment_dir;
    tc_words publish_addresses;
    bool follows;
    tc_words tables; /* NAME=GLOB */

    const char *pg_address, *password_file, *tls_certificate, *tls_key;
    const char *http_address, *token_file;
    tc_words roots;
    unsigned max_connections;
    int64_t slow_ns;

    int64_t points, width;
    const char *time_column, *from, *to, *gap;
    tc_words by, columns; /* each a list with commas */

    const tc_output_format *format;
    const char *output_file, *plot_file, *plot_title;
    tc_picture_format plot_format;
    tc_write_options writing;

    unsigned workers, threads;
    const char *cluster_file, *spill_dir;
    size_t memory_limit;
    int64_t timeout_ns;
    const tc_zone *zone;
    bool verify, stats;

    tc_option *file_options;
    size_t file_option_count;
} tc_options;

bool tc_options_have_file_option(const tc_options *options, const char *name);
/* With skip_footer among the file options, and filename if --by names it. They have room for both.
 */
tc_options tc_options_for_charts(tc_options options);
