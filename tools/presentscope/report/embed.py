"""Prints C source that holds the report's page, with its style and scripts put in place."""
from __future__ import annotations

import argparse
import html
import re
from pathlib import Path


def c_array(name: str, text: str) -> str:
    data = text.encode() + b"\0"
    rows = (",".join(map(str, data[i:i + 32])) for i in range(0, len(data), 32))
    return f"const unsigned char {name}[] = {{\n" + ",\n".join(rows) + "};"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("style", type=Path)
    parser.add_argument("scripts", type=Path, nargs="+")
    parser.add_argument("--library", type=Path)
    parser.add_argument("--licence", type=Path)
    options = parser.parse_args()

    def read(path: Path | None) -> str:
        return path.read_text(encoding="utf-8") if path else ""

    parts = {
        "STYLE": read(options.style),
        "SCRIPTS": "\n".join(map(read, options.scripts)),
        "LIBRARY": re.sub(r"(?m)^//# sourceMappingURL=.*", "", read(options.library)),
        "LICENCE": html.escape(read(options.licence)),
    }
    print('#include "report/page.h"')
    for name, half in zip(("page_start", "page_end"), read(options.page).split("@DATA@")):
        print(c_array(name, "".join(parts.get(piece, piece)
                                    for piece in re.split("@([A-Z]+)@", half))))


if __name__ == "__main__":
    main()
