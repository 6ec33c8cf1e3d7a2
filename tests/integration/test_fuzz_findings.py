"""Inputs that break a promise of a target in tests/fuzz, as a user would meet them."""

import pytest


@pytest.mark.parametrize("date", ["2026-03-01T14:30:00+05.5", "2026.5-03-01T14:30:00Z"])
def test_only_seconds_have_a_fraction(program, example, date):
    """The first would be half an hour from what was meant."""
    errors = program.refuses("replay", example, "-o", "trace", "--start-time", date, status=2)
    assert "is not a time" in errors
