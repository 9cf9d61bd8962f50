"""The manual says what the code does."""

import re

from osc.cli.main import osc as group
from osc.model.given import flag_of
from osc.model.spec import SETTINGS, Spec
from tests.support.cli import ROOT
from tests.support.golden import assert_matches

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = sorted(name for name, command in group.commands.items() if not command.hidden)
MARKER = "<!-- The rest is generated: run `make golden`. -->\n"


def test_the_table_of_settings_is_the_one_in_the_code():
    rows = ["| Setting | Flag | Meaning | Can change later |", "| --- | --- | --- | --- |"]
    for name, setting in SETTINGS.items():
        default = Spec.model_fields[name].default
        flag = flag_of(f"no_{name}" if default is True else name)
        flags = ", ".join(
            f"`{text}`" for text in (setting.short_flag, flag) if text and setting.has_flag
        )
        meaning = setting.describe(default).replace("|", "\\|").replace("*", "\\*")
        later = (
            "no" if setting.fixed or name == "name" else "yes" if setting.stored else "not stored"
        )
        rows.append(f"| `{name}` | {flags or 'none'} | {meaning} | {later} |")
    page = ROOT / "docs/settings.md"
    assert_matches(
        page, page.read_text().partition(MARKER)[0] + MARKER + "\n" + "\n".join(rows) + "\n"
    )


def whole_help(osc, command):
    text = osc(command, "--help", COLUMNS=100).stdout
    return osc(command, "--help-all", COLUMNS=100).stdout if "--help-all" in text else text


def test_each_help_fits_a_screen_and_has_an_example(offline):
    for command in COMMANDS:
        text = offline(command, "--help", COLUMNS=80).stdout
        assert len(text.splitlines()) <= 24, command
        assert max(map(len, text.splitlines())) <= 80, command
        assert re.search(rf"Examples?: .*osc {command}", text), command


def test_the_reference_of_commands_is_their_help(offline):
    page = ROOT / "docs/commands.md"
    sections = [
        f"\n## {command}\n\n```\n{offline(command, '--help', COLUMNS=100).stdout}```\n"
        for command in COMMANDS
    ]
    assert_matches(page, page.read_text().partition(MARKER)[0] + MARKER + "".join(sections))


def test_every_link_leads_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text())
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_every_flag_in_a_command_line_is_one_of_that_commands(offline):
    used = {}
    for page in PAGES:
        for command, rest in re.findall(r"\bosc ([a-z][a-z-]+)((?: [^\s`|&]+)+)", page.read_text()):
            used.setdefault(command, set()).update(
                re.findall(r" (--[a-z][a-z0-9-]*)", rest.partition(" -- ")[0])
            )
    assert "--ose-version" in used["provision"]
    for command in filter(used.get, used.keys() - {"sandbox"}):
        known = set(re.findall(r"--[a-z0-9-]+", whole_help(offline, command)))
        assert used[command] - known - {"--delete", "--version", "--help"} == set(), command
