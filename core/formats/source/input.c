#include "formats/source/input.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/text/size.h"
#include "objects/location.h"

#define FINGERPRINT_BYTES 4096
#define COUNTING_BYTES 32768

typedef struct {
    uint64_t hash;
    bool ends_line;
} fingerprint;

static tc_status take_fingerprint(const tc_file *file, uint64_t size, fingerprint *out,
                                  tc_error *err)
{
    char ends[2 * FINGERPRINT_BYTES];
    const size_t length = TC_MIN(size, FINGERPRINT_BYTES);
    TC_TRY(tc_file_read(file, 0, ends, length, err));
    TC_TRY(tc_file_read(file, size - length, ends + length, length, err));
    out->hash = XXH3_64bits(ends, 2 * length);
    out->ends_line = length == 0 || ends[2 * length - 1] == '\n' || ends[2 * length - 1] == '\r';
    return TC_OK;
}

static tc_status examine(const tc_file *file, struct stat *out, tc_error *err)
{
    return fstat(file->fd, out) == 0 ? TC_OK : tc_fail_errno(err, "could not read %s", file->name);
}

tc_status tc_input_stamp(tc_input *input, const tc_file *file, tc_error *err)
{
    struct stat facts;
    fingerprint ends;
    input->stamp = file->stamp;
    if (file->remote)
        return TC_OK;
    TC_TRY(examine(file, &facts, err));
    TC_TRY(take_fingerprint(file, file->stamp.size, &ends, err));
    input->inode = facts.st_ino;
    input->fingerprint = ends.hash;
    return TC_OK;
}

tc_status tc_input_fail_changed(const tc_input *input, tc_error *err)
{
    tc_error_set(err, TC_ERR_IO, "%s changed while it was being read", input->path);
    tc_error_hint(err, "run the query again, or on a copy; only whole lines may be added to the "
                       "end of a file that is being read");
    return TC_ERR_IO;
}

tc_status tc_input_check(const tc_input *input, const tc_file *file, tc_error *err)
{
    if (file->remote) /* each of its reads checks */
        return TC_OK;
    struct stat facts;
    TC_TRY(examine(file, &facts, err));
    const uint64_t size = (uint64_t)facts.st_size;
    const int64_t modified = facts.st_mtim.tv_sec * INT64_C(1000000000) + facts.st_mtim.tv_nsec;
    if (!S_ISREG(facts.st_mode) || (input->inode && input->inode != facts.st_ino))
        return tc_input_fail_changed(input, err);
    if (size == input->stamp.size && modified == input->stamp.modified_ns)
        return TC_OK;
    if (size <= input->stamp.size)
        return tc_input_fail_changed(input, err);
    fingerprint ends;
    TC_TRY(take_fingerprint(file, input->stamp.size, &ends, err));
    return ends.hash == input->fingerprint && ends.ends_line ? TC_OK
                                                             : tc_input_fail_changed(input, err);
}

void tc_input_reader_close(tc_input_reader *reader)
{
    tc_file_close(&reader->file);
    reader->input = NULL;
}

tc_status tc_input_read(tc_input_reader *reader, const tc_input *input, uint64_t offset,
                        char *bytes, size_t length, tc_error *err)
{
    if (input->spool)
        return tc_file_read(input->spool, input->spool_offset + offset, bytes, length, err);
    if (reader->input != input) {
        tc_input_reader_close(reader);
        TC_TRY(tc_location_open(reader->context, input->path, &input->stamp, &reader->file, err));
        reader->input = input;
    }
    const tc_status status = tc_file_read(&reader->file, offset, bytes, length, err);
    TC_TRY(tc_input_check(input, &reader->file, err));
    return status;
}

static bool find_line(tc_input_reader *reader, const tc_input *input, uint64_t offset,
                      uint64_t *line)
{
    char bytes[COUNTING_BYTES];
    tc_error ignored;
    *line = input->lines_before + 1;
    for (uint64_t at = 0; at < offset; at += sizeof bytes) {
        const size_t length = TC_MIN(sizeof bytes, offset - at);
        if (tc_input_read(reader, input, at, bytes, length, &ignored) != TC_OK)
            return false;
        uint32_t newlines = 0;
        for (size_t i = 0; i < length; i++)
            newlines += bytes[i] == input->layout.dialect.newline;
        *line += newlines;
    }
    return true;
}

/* The number of the array's element that holds `offset`. */
static bool find_element(tc_input_reader *reader, const tc_input *input, uint64_t offset,
                         uint64_t *element)
{
    char bytes[COUNTING_BYTES];
    tc_error ignored;
    tc_json_state state = {0};
    *element = 1;
    for (uint64_t at = input->layout.start; at < offset; at += sizeof bytes) {
        const size_t length = TC_MIN(sizeof bytes, offset - at);
        if (tc_input_read(reader, input, at, bytes, length, &ignored) != TC_OK)
            return false;
        for (size_t i = 0; i < length; i++) {
            i += tc_json_record_end(input->json_form, bytes + i, length - i, &state);
            *element += i < length;
        }
    }
    return true;
}

void tc_input_place(tc_input_reader *reader, const tc_input *input, uint64_t offset,
                    const char *column, tc_error *err)
{
    uint64_t number;
    const bool is_element = column && tc_json_form_is_array(input->json_form);
    const char *unit = is_element ? "object" : "line";
    if (!(is_element ? find_element : find_line)(reader, input, offset, &number)) {
        unit = "byte";
        number = offset + 1;
    }
    tc_error_place(err, "%s, %s %" PRIu64 "%s%s", input->path, unit, number,
                   column ? ", column " : "", column ? column : "");
}

tc_status tc_fail_encoding(tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                    "the text is not UTF-8");
    tc_error_hint(err, "name the file's encoding, such as windows-1252, utf-16, cp932 or "
                       "gb18030: encoding => 'windows-1252' or --encoding windows-1252");
    return TC_ERR_DATA;
}

tc_status tc_fail_nul_bytes(tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                    "the line has a NUL byte, as a device may leave when it loses power");
    tc_error_hint(err, "take such bytes out, as in: tr -d '\\000' < FILE > CLEAN");
    return TC_ERR_DATA;
}

tc_status tc_fail_long_record(tc_error *err)
{
    tc_error_set(err, TC_ERR_LIMIT, "a row is longer than the limit of %s",
                 tc_size_print(TC_MAX_RECORD_BYTES).text);
    tc_error_hint(err, "look for a quote that is never closed");
    return TC_ERR_LIMIT;
}
