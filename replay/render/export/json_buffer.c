#include "replay/render/export/json_buffer.h"

#include <float.h>
#include <glib.h>
#include <math.h>

#include "replay/base/label.h"

/* 26 days. Beyond it, a step to the next double may be half a nanosecond. */
#define EXACT_NS_MAX (UINT64_C(1) << 51)

#define TENS(tens) \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6")
    TENS("7") TENS("8") TENS("9");

static unsigned count_digits(uint64_t count)
{
    unsigned digits = 1;
    for (; count >= 10000; count /= 10000)
        digits += 4;
    return digits + (count >= 10) + (count >= 100) + (count >= 1000);
}

char *json_put_count(char *at, uint64_t count)
{
    char *end = at + count_digits(count);
    for (char *pair = end; count >= 100; count /= 100)
        memcpy(pair -= 2, pairs + count % 100 * 2, 2);
    if (count >= 10)
        memcpy(at, pairs + count * 2, 2);
    else
        *at = (char)('0' + count);
    return end;
}

char *json_put_number(char *at, int64_t number)
{
    *at = '-';
    return json_put_count(at + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

char *json_put_address(char *at, uint64_t address)
{
    at = json_put_literal(at, "\"0x");
    for (int shift = (63 - __builtin_clzll(address | 1)) & ~3; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[address >> shift & 15];
    return json_put_literal(at, "\"");
}

char *json_put_microseconds(char *at, uint64_t ns)
{
    /* Perfetto multiplies a double by 1,000 and rounds down, which makes 1.021 us 1,020 ns. */
    double read = (double)(int64_t)ns / 1000;
    if (G_UNLIKELY(ns < EXACT_NS_MAX && read * 1000 < (double)(int64_t)ns))
        return stpcpy(at, label_exact(nextafter(read, INFINITY)).text);
    at = json_put_count(at, ns / 1000);
    *at++ = '.';
    *at++ = (char)('0' + ns % 1000 / 100);
    return mempcpy(at, pairs + ns % 100 * 2, 2);
}

char *json_put_real(char *at, double real)
{
    if (fabs(real) < 0x1p53 && real == (double)(int64_t)real)
        return json_put_number(at, (int64_t)real);
    return stpcpy(at, label_exact(CLAMP(real, -DBL_MAX, DBL_MAX)).text);
}
