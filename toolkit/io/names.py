"""Matching names as people type them, and what a column's name says about its contents."""

import re
import unicodedata
from collections.abc import Iterable

_IDENTIFIER_WORDS = {"id", "identifier", "code", "key", "ticker", "tic", "symbol", "isin", "cusip", "sedol", "gvkey"}
_IDENTIFIER_WORDS |= {"permno", "permco", "cik", "lei", "uen", "zip", "postcode", "sic", "naics", "gics", "name"}
_ENTITIES = "firm|company|comp|co|board|director|dir|person|exec|stock|issuer"
_IDENTIFIER = re.compile(rf"({_ENTITIES})(id|code|name|no|nr|number)|firm|company|stkcd|cusip\d")


def folded(name: str) -> str:
    """The text without its differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """The column called `name`; failing that, the only one that differs from it just in case or spaces."""
    names = list(columns)
    if name in names:
        return name
    wanted = folded(name.strip().strip("`"))
    alike = [column for column in names if folded(column) == wanted]
    return alike[0] if len(alike) == 1 else None


def words(name: str) -> list[str]:
    """The words of a name, in lower case: "DirectorID" gives "director" and "id"."""
    return re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def names_identifier(name: str) -> bool:
    """Whether a column is named like one of identifiers or codes."""
    parts = words(name)
    return bool(parts) and (
        parts[-1] in _IDENTIFIER_WORDS or parts[0] == "id" or _IDENTIFIER.fullmatch("".join(parts)) is not None
    )
