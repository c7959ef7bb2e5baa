"""All that commit 3680685 released is still there: names, parameters, flags, JSON keys and exit statuses."""

import json

import surface
from helpers import ROOT

RELEASED = json.loads((ROOT / "tests/stored/surface.json").read_text())


def test_every_name_takes_the_parameters_that_it_took():
    present = surface.names()
    assert RELEASED["names"].keys() - present.keys() == set()
    for name, old in RELEASED["names"].items():
        new = present[name]
        positional = [parameter for parameter in old if parameter[1].startswith("POSITIONAL")]
        assert new[: len(positional)] == positional, name
        assert [parameter for parameter in old if parameter not in new] == [], name
        added = [parameter for parameter in new if parameter not in old and not parameter[1].startswith("VAR_")]
        assert "required" not in [default for *_, default in added], name


def test_every_command_takes_the_flags_that_it_took(cli):
    present = surface.flags()
    for command, flags in RELEASED["flags"].items():
        assert set(flags) - set(present[command]) == set(), command


def test_every_command_gives_the_keys_and_the_exit_status_that_it_gave(cli):
    present = surface.outputs()
    for line, old in RELEASED["outputs"].items():
        assert (present[line]["status"], set(old["keys"]) - set(present[line]["keys"])) == (old["status"], set()), line
