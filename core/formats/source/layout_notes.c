#include "formats/source/layout_notes.h"

#define MOST_FOOTERS_NAMED 10

typedef struct {
    bool titles, remarks, names, header;
} told;

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* True only the first time that it holds, since the files of a glob are usually alike. */
static bool is_news(bool holds, bool *was_told)
{
    const bool is_new = holds && !*was_told;
    *was_told |= holds;
    return is_new;
}

static void announce_top(const tc_context *context, const tc_input *input, told *said)
{
    const tc_file_layout *layout = &input->layout;
    if (is_news(layout->title_lines > 0, &said->titles))
        tc_context_notice(
            context, "%s: passed over %u line%s above the %s; skip => N or --skip N says how many",
            input->path, layout->title_lines, plural(layout->title_lines),
            layout->names ? "header" : "rows");
    if (is_news(layout->remark_lines > 0, &said->remarks))
        tc_context_notice(context, "%s: passed over %u line%s %s below the header", input->path,
                          layout->remark_lines, plural(layout->remark_lines),
                          layout->units ? "of units" : "without values");
    if (is_news(layout->unused_names > 0, &said->names))
        tc_context_notice(context,
                          "%s: the rows have no cells for the header's last %u name%s; pad_rows => "
                          "true or --pad-rows keeps such columns",
                          input->path, layout->unused_names, plural(layout->unused_names));
    if (is_news(layout->width > 0 && !layout->names, &said->header))
        tc_context_notice(context,
                          "%s: the first line is read as a row; if it is a header, give header "
                          "=> true or --header",
                          input->path);
}

static void announce_footer(const tc_context *context, const tc_input *input)
{
    tc_input_reader reader = {.context = context, .file = TC_FILE_CLOSED};
    tc_error where;
    tc_input_place(&reader, input, input->size, NULL, &where);
    tc_input_reader_close(&reader);
    if (input->layout.ends_cut)
        tc_context_notice(context, "%s: left out the last line, which is cut off", where.place);
    else
        tc_context_notice(context, "%s: left out a footer of %u line%s", where.place,
                          input->layout.footer_lines, plural(input->layout.footer_lines));
}

void tc_layouts_announce(const tc_context *context, const tc_read_options *options,
                         const tc_input *inputs, size_t count)
{
    told said = {.header = options->knows_header};
    size_t footers = 0;
    for (const tc_input *input = inputs; input < inputs + count; input++) {
        announce_top(context, input, &said);
        if (input->layout.footer_lines > 0 && footers++ < MOST_FOOTERS_NAMED)
            announce_footer(context, input);
    }
    if (footers > MOST_FOOTERS_NAMED)
        tc_context_notice(context, "left out the footer or the cut last line of %zu more file%s",
                          footers - MOST_FOOTERS_NAMED, plural(footers - MOST_FOOTERS_NAMED));
}
