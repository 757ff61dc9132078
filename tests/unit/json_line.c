#include "log/json_line.h"

#include "check.h"

#include <inttypes.h>

static char buffer[1 << 20];

static size_t line_of(int members)
{
    struct ps_json *line = ps_json_begin("many");
    for (int i = 0; i < members; i++)
        ps_json_integer(ps_json_array(line, "a"), NULL, i);
    return ps_json_print(line, buffer, sizeof(buffer));
}

static void check_number(uint64_t value)
{
    char wanted[64];
    struct ps_json *line = ps_json_begin("t");
    ps_json_unsigned(line, "n", value);
    buffer[ps_json_print(line, buffer, sizeof(wanted))] = '\0';
    snprintf(wanted, sizeof(wanted), "{\"type\":\"t\",\"n\":%" PRIu64 "}\n", value);
    CHECK_TEXT(buffer, wanted);
}

int main(void)
{
    for (uint64_t value = 0; value < UINT64_MAX / 2; value += 1 + value / 1000)
        check_number(value);
    CHECK(line_of(200) > 200 * strlen("\"a\":[0],"));
    CHECK_EQUAL(line_of(100000), 0);

    const char *wanted =
        "{\"type\":\"t\",\"least\":-9223372036854775808,\"most\":18446744073709551615,"
        "\"rate\":59.94,\"small\":0.000000105,\"text\":\"\\\"\\u000a\\\\É\","
        "\"list\":[{\"a\":[]},0],\"last\":true}\n";
    struct ps_json *line = ps_json_begin("t");
    ps_json_integer(line, "least", INT64_MIN);
    ps_json_unsigned(line, "most", UINT64_MAX);
    ps_json_decimal(line, "rate", 59.94);
    ps_json_decimal(line, "small", 105e-9);
    ps_json_text(line, "text", "\"\n\\É");
    ps_json_text(line, "empty", "");
    struct ps_json *list = ps_json_array(line, "list");
    ps_json_array(ps_json_object(list, NULL), "a");
    ps_json_decimal(list, NULL, 0);
    ps_json_bool(line, "last", true);
    CHECK_EQUAL(ps_json_print(line, buffer, strlen(wanted) - 1), 0);
    buffer[ps_json_print(line, buffer, strlen(wanted))] = '\0';
    CHECK_TEXT(buffer, wanted);

    list = line = ps_json_begin("deep");
    for (int depth = 0; depth < 100; depth++)
        list = ps_json_array(list, depth ? NULL : "a");
    CHECK_EQUAL(ps_json_print(line, buffer, sizeof(buffer)), 0);
}
