/* Usage: tercet-manual MAN_PAGE BASH_COMPLETION */
#include <stdbool.h>

#include "coordinator/cli/manual/manual.h"

static bool write_file(const char *path, void (*print)(FILE *out))
{
    FILE *out = fopen(path, "w");
    if (out)
        print(out);
    const bool is_written = out && fclose(out) == 0;
    if (!is_written)
        perror(path);
    return is_written;
}

int main(int argc, char **argv)
{
    return !(argc == 3 && write_file(argv[1], tc_man_page_print) &&
             write_file(argv[2], tc_bash_completion_print));
}
