/* C has no exact, locale-free conversions of floats; C++17 has. */
#include <charconv>
#include <cmath>
#include <cstring>

extern "C" {
#include "data/numeric/number.h"
}

namespace
{

constexpr size_t longest_number = 32;

template <typename Number> bool parse(const char *text, size_t length, Number *out)
{
    const char *end = text + length;
    if (length > 1 && text[0] == '+' && text[1] != '-')
        text++;
    const std::from_chars_result read = std::from_chars(text, end, *out);
    /* from_chars also takes "nan(anything)". */
    return read.ec == std::errc() && read.ptr == end && end[-1] != ')';
}

template <typename Float> bool parse_float(const char *text, size_t length, Float *out)
{
    if (!parse(text, length, out))
        return false;
    if (std::isnan(*out))
        *out = NAN;
    return true;
}

size_t print_word(const char *word, char *out)
{
    size_t length = 0;
    for (; word[length]; length++)
        out[length] = word[length];
    return length;
}

template <typename Float> size_t print_float(Float value, Float plain_below, char *out)
{
    if (std::isnan(value))
        return print_word("NaN", out);
    if (std::isinf(value))
        return print_word(value < 0 ? "-Infinity" : "Infinity", out);
    const Float size = std::fabs(value);
    const bool is_plain = size == 0 || (size >= Float(1e-4) && size < plain_below);
    const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
    return size_t(std::to_chars(out, out + longest_number, value, format).ptr - out);
}

} // namespace

bool tc_parse_int64(const char *text, size_t length, int64_t *out)
{
    return parse(text, length, out);
}

bool tc_parse_double(const char *text, size_t length, double *out)
{
    return parse_float(text, length, out);
}

bool tc_parse_float(const char *text, size_t length, float *out)
{
    return parse_float(text, length, out);
}

size_t tc_print_int64(int64_t value, char *out)
{
    return size_t(std::to_chars(out, out + longest_number, value).ptr - out);
}

size_t tc_print_double(double value, char *out)
{
    return print_float(value, 1e15, out);
}

size_t tc_print_float(float value, char *out)
{
    return print_float(value, 1e6F, out);
}

size_t tc_print_digits(double value, int digits, char *out)
{
    const auto format = std::chars_format::scientific;
    return size_t(std::to_chars(out, out + longest_number, value, format, digits - 1).ptr - out);
}
