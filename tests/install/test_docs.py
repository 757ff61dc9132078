"""The manual's links lead somewhere, and the README leads to every page."""
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("tests/**/*.md")])


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """The names that GitHub gives the headings."""
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ +(.*?) *$", prose(page), flags=re.M)}


def links(page):
    """Each relative link, as the file that it names and its anchor."""
    for target in re.findall(r"\]\(([^)\s]+)", prose(page)):
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [(path.name, anchor) for path, anchor in links(page)
            if not path.exists() or (anchor and anchor not in anchors(path))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_resolves(page):
    assert broken_links(page) == []


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("## The `x11` source, again\n```sh\n# A comment\n```\n"
                    "[a](#the-x11-source-again) [b](page.md#a-comment) ![c](gone.png)\n")
    assert broken_links(page) == [("page.md", "a-comment"), ("gone.png", "")]
