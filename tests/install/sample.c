/* Prints the times and values that a query gives. */
#include <inttypes.h>
#include <stdio.h>
#include <tercet.h>

int main(int argc, char **argv)
{
    tercet_db *db;
    tercet_error error = {"usage: sample SQL"};
    struct ArrowArrayStream result;
    if (argc != 2 || tercet_open(NULL, NULL, &db, &error) != TERCET_OK ||
        tercet_query(db, argv[1], &result, &error) != TERCET_OK) {
        fprintf(stderr, "error: %s\n", error.message);
        return 1;
    }
    tercet_close(db);
    struct ArrowArray batch;
    int failure;
    while (!(failure = result.get_next(&result, &batch)) && batch.release) {
        const int64_t *times = batch.children[0]->buffers[1];
        const double *values = batch.children[1]->buffers[1];
        for (int64_t i = 0; i < batch.length; i++)
            printf("%" PRId64 ",%.17e\n", times[i], values[i]);
        batch.release(&batch);
    }
    result.release(&result);
    return failure != 0;
}
