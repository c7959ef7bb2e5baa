"""Reads a certificate as data, trusting nothing in it. The format is in docs/certificates.md."""

import json
import os
from typing import Any, NoReturn

from puzzlekit.support.errors import UsageError

FORMAT, VERSION = "puzzlekit-certificate", 3
PLAIN_VERSION = 2  # which is written wherever it suffices, so that earlier releases can check the file too
LARGEST_FILE = 128 << 20  # bytes
MOST_DIGITS = 4000


class Malformed(UsageError):
    """The file is not a certificate."""


class Refuted(Exception):
    """The evidence does not prove the claim."""


def require(condition: object, failure: str) -> None:
    """Raise Refuted, with this message, unless the condition holds."""
    if not condition:
        raise Refuted(failure)


def malformed(problem: str) -> NoReturn:
    raise Malformed(f"This is not a well-formed certificate: {problem}.")


def integer(value: Any, what: str, least: int | None = None, below: int | None = None) -> int:
    """The value, which must be a whole number in the range. `what` names it in the error."""
    if type(value) is not int or (least is not None and value < least) or (below is not None and value >= below):
        malformed(f"{what} is not a whole number in its range")
    return value


def array(value: Any, what: str, length: int | None = None, most: int | None = None) -> list[Any]:
    """The value, which must be a list of exactly `length` items, or of `most` at most."""
    if type(value) is not list or (length is not None and len(value) != length) or (most and len(value) > most):
        malformed(f"{what} is not a list of the right length")
    return value


def member(value: Any, key: str) -> Any:
    """`value[key]`, where the value must be an object that has the key."""
    if type(value) is not dict or key not in value:
        malformed(f'"{key}" is missing')
    return value[key]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        malformed("a key is given twice")
    return result


def _integer(digits: str) -> int:
    if len(digits) > MOST_DIGITS:
        malformed(f"a number has over {MOST_DIGITS} digits")
    return int(digits)


def load(path: "str | os.PathLike[str]") -> dict[str, Any]:
    """The certificate in a file. Only its `format` and `version` have been checked."""
    try:
        with open(path, "rb") as file:
            is_too_large = os.fstat(file.fileno()).st_size > LARGEST_FILE
            data = b"" if is_too_large else file.read(LARGEST_FILE + 1)
            if is_too_large or len(data) > LARGEST_FILE:  # a pipe has no size until it is read
                malformed(f"it is larger than {LARGEST_FILE >> 20} MiB")
        document: dict[str, Any] = json.loads(data, object_pairs_hook=_object, parse_int=_integer)
    except OSError as error:
        raise UsageError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from None
    except RecursionError:
        malformed("it is nested too deeply")
    except (json.JSONDecodeError, UnicodeError) as error:
        malformed(f"it is cut short, or is not JSON ({error})")
    if member(document, "format") != FORMAT:
        malformed(f'"format" is not "{FORMAT}"')
    if integer(member(document, "version"), "the version", 1) > VERSION:
        raise Malformed(f"This certificate is of version {document['version']}. Upgrade puzzlekit to check it.")
    return document
