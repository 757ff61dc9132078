#include "log/json_line.h"

#include "check.h"

static char buffer[1 << 20];

static size_t line_of(int members)
{
    cJSON *line = ps_json_begin("many");
    for (int i = 0; i < members; i++)
        ps_json_integer(ps_json_array(line, "a"), NULL, i);
    return ps_json_print(line, buffer, sizeof(buffer));
}

int main(void)
{
    CHECK(line_of(200) > 200 * strlen("\"a\":[0],"));
    CHECK_EQUAL(line_of(100000), 0);

    const char *wanted = "{\"type\":\"t\",\"least\":-9223372036854775808,"
                         "\"most\":18446744073709551615,\"rate\":59.94,\"text\":\"\\\"\\n\"}\n";
    cJSON *line = ps_json_begin("t");
    ps_json_integer(line, "least", INT64_MIN);
    ps_json_unsigned(line, "most", UINT64_MAX);
    ps_json_decimal(line, "rate", 59.94);
    ps_json_text(line, "text", "\"\n");
    ps_json_text(line, "empty", "");
    ps_json_nonzero(line, "zero", 0);
    CHECK_EQUAL(ps_json_print(line, buffer, 40), 0);
    buffer[ps_json_print(line, buffer, sizeof(buffer))] = '\0';
    CHECK_TEXT(buffer, wanted);
}
