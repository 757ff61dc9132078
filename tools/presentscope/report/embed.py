"""Prints C source that holds the report's page, with its style and scripts put in place."""
from __future__ import annotations

import argparse
import html
import re
from pathlib import Path


def c_array(name: str, data: bytes) -> str:
    rows = (",".join(map(str, data[i:i + 32])) + "," for i in range(0, len(data), 32))
    return f"const unsigned char {name}[] = {{\n" + "\n".join(rows) + "0};"


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def as_one_script(modules: list[Path]) -> str:
    """A page in one file cannot import. So each module comes after those that it imports."""
    return re.sub(r"(?m)^(import [^;]*;\n|export )", "", "\n".join(map(read, modules)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("page", "style", "licence", "worker"):
        parser.add_argument(name, type=Path)
    parser.add_argument("modules", type=Path, nargs="+")
    parser.add_argument("--engine", type=Path)
    options = parser.parse_args()

    parts = {
        "STYLE": read(options.style),
        "WORKER": read(options.worker),
        "SCRIPTS": as_one_script(options.modules),
        "LICENCE": html.escape(read(options.licence)),
    }
    print('#include "report/page.h"')
    for name, text in zip(("page_start", "page_middle", "page_end"),
                          read(options.page).split("@DATA@")):
        pieces = re.split("@([A-Z]+)@", text)
        print(c_array(name, "".join(parts.get(piece, piece) for piece in pieces).encode()))
    engine = options.engine.read_bytes() if options.engine else b""
    print(c_array("engine_code", engine))
    print(f"const size_t engine_size = {len(engine)};")


if __name__ == "__main__":
    main()
