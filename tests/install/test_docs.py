"""The manual's links lead somewhere, and the README leads to every page."""
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("tests/**/*.md"),
                ROOT / "docs/log.schema.json"])
SOURCES = ["common", "debian", "include", "layer", "manifest", "packaging", "tests", "tools"]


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


def test_the_code_names_only_pages_that_exist():
    named = {name for folder in SOURCES for path in (ROOT / folder).rglob("*")
             if path.is_file() and path.suffix != ".pyc"
             for name in re.findall(rb"\bdocs/[\w-]+\.md", path.read_bytes())}
    assert named
    assert [name for name in named if not (ROOT / name.decode()).exists()] == []


def test_the_pages_name_only_scripts_and_tests_that_exist():
    named = {name for page in ROOT.glob("docs/*.md") for name in re.findall(
        r"(?<![\w/])(?:tools|tests|layer|common)/[\w/.]*\w", page.read_text(encoding="utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("## The `x11` source, again\n```sh\n# A comment\n```\n"
                    "[a](#the-x11-source-again) [b](page.md#a-comment) ![c](gone.png)\n")
    assert broken_links(page) == [("page.md", "a-comment"), ("gone.png", "")]
