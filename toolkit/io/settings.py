"""The settings that say where a study's tables are and how to read them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ReadSettings(BaseModel):
    """How to read one file. What is left out is taken from the file, where the file leaves no doubt."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    encoding: str | None = None  # UTF-8 for text files
    separator: str | None = Field(default=None, min_length=1, max_length=1)
    decimal: Literal[".", ","] | None = None
    sheet: str | int | None = None  # a name, or a position counted from 1
    header_row: int | None = Field(default=None, ge=1)
    first_row: int | None = Field(default=None, ge=1)  # of data, where other rows follow the names
    last_row: int | None = Field(default=None, ge=1)  # of data
    missing: tuple[str | int | float, ...] | None = None  # further marks for a missing value, such as -99
    zero: tuple[str, ...] = ()  # marks for 0, such as the dash of an accountant
    text: tuple[str, ...] = ()  # columns to keep as text
    numbers: tuple[str, ...] = ()  # columns to read as numbers, though they look like codes
    ordered: tuple[str, ...] = ()  # columns whose value labels are ranks, in the order of their codes
