"""The schema and the manual against the one table of the log's fields."""
import json
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TABLE = set(re.findall(r"ROW\((\w+), (\w+), (\w+)\)",
                       (ROOT / "include/presentscope/log_fields.h").read_text()))


def test_the_schema_has_the_fields_of_the_table():
    schema = json.loads((ROOT / "docs/log.schema.json").read_text())
    definitions = schema["$defs"]

    def json_type(rule):
        if "$ref" in rule:
            return json_type(definitions[rule["$ref"].split("/")[-1]])
        if "anyOf" in rule:
            return "scalar"
        return "integer" if "const" in rule else rule.get("type", "string")

    lines = [case["if"]["properties"]["type"]["const"] for case in schema["allOf"]]
    assert TABLE == {(line, key, json_type(rule)) for line in lines
                     for key, rule in definitions[line]["properties"].items()}


def test_the_manual_names_every_field():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs/log-format.md").read_text()))
    assert len(TABLE) > 80
    assert {word for line, key, _ in TABLE for word in (line, key)} <= named
