"""The 14 covariance structures: their names, and how many parameters and rows each takes.

A covariance is volume x orientation x shape x orientation' (Celeux and Govaert 1995). The three letters of a name say
whether volume, shape and orientation are Equal across components, Vary, or are the Identity.
"""

from collections.abc import Iterable

from toolkit.core.errors import InputError, check_choice

STRUCTURES = ("EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV")
ALIASES = {
    "full": "VVV",
    "tied": "EEE",
    "proportional": "VEE",
    "diagonal": "VVI",
    "diag": "VVI",
    "tied_diagonal": "EEI",
    "spherical": "VII",
    "tied_spherical": "EII",
}


def structures_named(covariance: str | Iterable[str]) -> list[str]:
    """The three-letter names behind one name, several, or "all", simplest first."""
    names = list(covariance) if isinstance(covariance, Iterable) and not isinstance(covariance, str) else [covariance]
    if not names:
        raise InputError("covariance is empty. Name at least one structure, such as 'full'.")
    for name in names:
        check_choice("covariance", name, [*ALIASES, "all", *STRUCTURES])
    asked = {ALIASES.get(str(name), name) for name in names}
    return [structure for structure in STRUCTURES if structure in asked or "all" in asked]


def covariance_parameters(structure: str, k: int, columns: int) -> int:
    copies = {"I": 0, "E": 1, "V": k}
    sizes = 1, columns - 1, columns * (columns - 1) // 2
    return sum(copies[letter] * size for letter, size in zip(structure, sizes, strict=True)) if columns else 0


def fewest_rows(structure: str, columns: int) -> int:
    """The distinct rows that a component needs to estimate what it does not share with the others."""
    if columns == 0 or "V" not in structure:
        return 1
    return columns + 1 if structure[2] == "V" else 2
