"""Prints a header that names every member of the structures that pack.c carries.

It reads the declarations themselves, so a new member is carried unless it is left out below, and
one of a type that pack.c does not know stops the build.
"""
import re
import sys
from pathlib import Path

# Each structure, with the members that pack.c carries by hand or that the page must not get.
LEFT_OUT: dict[str, set[str]] = {
    "report": {"runs"},
    "report_run": {"log", "window", "summary"},
    # Reports get published, so the log's path stays out.
    "log": {"name", "marks", "machine", "frames", "frame_count", "swapchains", "windows"},
    "swapchain": set(),
    "futile_setting": set(),
    "window": set(),
    "surroundings": set(),
    "pace": set(),
    "spell": set(),
    "samples": set(),
    "mark": set(),
    "frame": {"rare", "values"},
    "machine": set(),
    "ps_samples": {"items"},
    "ps_sample": {"threads"},
    "ps_thread": set(),
    "ps_compiles": {"items"},
    "ps_compile": {"shaders"},
    "ps_shader_name": set(),
    "ps_idle_spans": {"items"},
    "ps_idle": set(),
    "ps_profiles": {"items"},
    "ps_profile": {"calls", "modules"},
    "ps_slices": {"items"},
    "ps_slice": set(),
    "ps_call": set(),
    "ps_module": set(),
}
DECLARATOR = re.compile(r"[\w\s*]*?(\w+)\s*(\[[^]]*\])?\s*(:\s*\d+)?\s*")


def macro(structure: str, source: str) -> str:
    [body] = re.findall(rf"^struct {structure} {{(.*?)^}};", source, flags=re.M | re.S)
    rows = {}
    for declarator in re.split("[;,]", body)[:-1]:
        found = DECLARATOR.fullmatch(declarator)
        if not found:
            sys.exit(f"struct {structure}: cannot read the member '{declarator.strip()}'")
        name, length, width = found.groups()
        rows[name] = f"{'ARRAY' if length else 'BITS' if width else 'ONE'}({name})"
    kept = [row for name, row in rows.items() if name not in LEFT_OUT[structure]]
    return f"#define MEMBERS_OF_{structure}(ONE, ARRAY, BITS) {' '.join(kept)}"


if __name__ == "__main__":
    headers = "".join(Path(name).read_text(encoding="utf-8") for name in sys.argv[1:])
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", headers, flags=re.S)
    print("\n".join(macro(structure, code) for structure in LEFT_OUT))
