"""What the package raises and warns of."""

from collections.abc import Iterable


class InputError(ValueError):
    """A sweep, a file or a request that is refused. The message is one line."""


class ResultWarning(UserWarning):
    """A result is incomplete or damaged, or some of its numbers need a second look."""


def choose(what: str, name: str, choices: Iterable[object]) -> str:
    """The choice that `name` spells, in any letter case."""
    names = [str(choice) for choice in choices]
    for candidate in sorted(names, key=lambda candidate: candidate != name):
        if candidate.lower() == name.strip().lower():
            return candidate
    raise InputError(f"unknown {what} {name!r}; the choices are {', '.join(names)}")
