"""The manual is true: its examples run, its links lead somewhere, and its generated pages are current."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from studio_tui.core.project.config import read_config
from tests.reference import DOCS, commands_page, keys_page
from tests.support.commands import COMMAND

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
EXAMPLES = [
    (page.name, line.removeprefix("$ "))
    for page in PAGES
    for block in re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text(), re.DOTALL)
    for line in block.splitlines()
    if re.match(r"(\$ |timeout \d+ )?anvia-studio [a-z].*--demo", line) and " tui " not in line
]


async def test_generated_pages_are_current():
    assert (DOCS / "commands.md").read_text() == commands_page(), "run `make reference`"
    assert (DOCS / "keys.md").read_text() == await keys_page(), "run `make reference`"


@pytest.mark.parametrize("page", sorted({name for name, _ in EXAMPLES}))
def test_examples_run(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    for line in (line for name, line in EXAMPLES if name == page):
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        stated = re.search(r"# exits (\d+)", line)
        expected = int(stated[1]) if stated else int(" check " in line)
        assert done.returncode == expected, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


@pytest.mark.parametrize("page", ["configuration.md", "recall.md", "recall-reference.md"])
def test_configuration_examples_are_valid(page, tmp_path):
    (tmp_path / "a.toml").write_text(re.search(r"```toml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1])
    assert read_config(tmp_path / "a.toml").agents[0].id == "support"
