"""All that was released is still there: names, parameters, commands, flags, JSON keys and exit statuses."""

import json
import sys

import pytest

import surface

RECORDED = json.loads(surface.RECORD.read_text())


@pytest.fixture(scope="module", params=surface.PARTS)
def part(request):
    """As it is recorded, and as it is now."""
    digits = sys.get_int_max_str_digits()  # the command line lifts this limit
    yield RECORDED[request.param], surface.PARTS[request.param]()
    sys.set_int_max_str_digits(digits)


def test_nothing_that_is_recorded_has_gone(part):
    recorded, present = part
    assert surface.breaks(recorded, present) == []


def test_all_that_is_public_is_recorded(part):
    recorded, present = part
    unrecorded = surface.facts(present) - surface.facts(recorded)
    assert not unrecorded, "Record these with: python tests/surface.py"


def test_the_json_of_every_command_is_recorded():
    assert {line.split()[0] for line in RECORDED["outputs"]} == RECORDED["flags"].keys() - {"puzzlekit"}
