#include "coordinator/cli/command.h"
#include "coordinator/cli/help.h"
#include "coordinator/cli/manual/manual.h"

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nDone.\n"
    ".TP\n.B 1\nAn error in the query or the data.\n"
    ".TP\n.B 2\nWrong usage.\n"
    ".TP\n.B 3\nThe two answers of \\fB\\-\\-verify\\fR differ.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B TERCET_ISA\nCaps the vector instructions: scalar, avx2 or avx512.\n"
    ".TP\n.B TMPDIR\nThe default of \\fB\\-\\-spill\\-dir\\fR.\n"
    ".SH FILES\n"
    ".TP\n.I \\(ti/.tercet_history\nThe statements typed in \\fBtercet shell\\fR.\n";

/* Escapes what roff would obey, or would turn into signs that cannot be pasted into a shell. */
static void print_text(const char *text, const char *line_break, FILE *out)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['`'] = "\\(ga", ['~'] = "\\(ti"};
    fputs("\\&", out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '\n')
            fputs(line_break, out);
        else if (*c < TC_COUNT(escapes) && escapes[*c])
            fputs(escapes[*c], out);
        else
            fputc(*c, out);
    }
}

static void print_line(const char *before, const char *text, FILE *out)
{
    fputs(before, out);
    print_text(text, "\n.PP\n\\&", out);
    fputc('\n', out);
}

static void print_command(const tc_command *command, FILE *out)
{
    fprintf(out, ".SS tercet %s\n", command->name);
    print_line("", command->description, out);
    for (size_t i = 0; i < TC_COUNT(command->examples) && command->examples[i].line; i++) {
        print_line(".PP\n.RS 4\n.EX\n# ", command->examples[i].purpose, out);
        print_text(command->examples[i].line, "\n    ", out);
        fputs("\n.EE\n.RE\n", out);
    }
}

static void print_flag(const tc_flag *flag, FILE *out)
{
    fputs(".TP\n\\fB", out);
    if (flag->letter)
        fprintf(out, "\\-%c\\fR, \\fB", flag->letter);
    print_text(flag->name, "", out);
    fputs("\\fR \\fI", out);
    print_text(flag->value ? flag->value : "", "", out);
    print_line("\\fR\n", flag->help, out);
    const char *separator = "(";
    for (const tc_command *const *command = tc_commands; *command; command++) {
        if (flag->group != TC_FLAGS_HELP && tc_command_takes(*command, flag)) {
            fprintf(out, "%s%s", separator, (*command)->name);
            separator = ", ";
        }
    }
    fputs(*separator == ',' ? ")\n" : "", out);
}

void tc_man_page_print(FILE *out)
{
    fputs(".TH TERCET 1 \"\" \"Tercet " TERCET_VERSION "\"\n.nr HY 0\n.nh\n.ad l\n.SH NAME\n", out);
    fprintf(out, "tercet \\- %s\n.SH SYNOPSIS\n", tc_help_summary);
    for (const tc_command *const *command = tc_commands; *command; command++) {
        fprintf(out, "%s.B tercet %s\n", command == tc_commands ? "" : ".br\n", (*command)->name);
        print_line("", (*command)->operands, out);
    }
    fputs(".SH COMMANDS\n", out);
    for (const tc_command *const *command = tc_commands; *command; command++)
        print_command(*command, out);

    fputs(".SH FLAGS\nEach ends with the commands that take it.\n", out);
    const char *title = "";
    for (const tc_flag *flag = tc_flags; flag->name; flag++) {
        if (strcmp(title, tc_flag_group_title(flag->group)) != 0) {
            title = tc_flag_group_title(flag->group);
            fprintf(out, ".SS %s\n", title);
        }
        print_flag(flag, out);
    }
    fputs(closing, out);
}
