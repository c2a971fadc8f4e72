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
    missing: tuple[str | int | float, ...] | None = None  # further marks for a missing value, such as -99
    text: tuple[str, ...] = ()  # columns to keep as text
    numbers: tuple[str, ...] = ()  # columns to read as numbers, though they look like codes
