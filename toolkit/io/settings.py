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


class DataSettings(ReadSettings):
    """The [data] table of a study file. Paths are relative to the study file."""

    seats: str | None = None
    firms: str | None = None
    director_id: str = "director_id"
    firm_id: str = "firm_id"
    firm_id_in_firms: str | None = None  # where the firms table calls it something else
    directorships: str | None = None  # a column of counts, to use instead of counting seats
    year: int | None = None
    year_column: str | None = None  # "year", if a year is set
    year_column_in_firms: str | None = None
    blank_is_no: tuple[str, ...] = ()  # 0/1 columns in which only the yeses are filled in
    repeated_seats: Literal["refuse", "merge"] = "refuse"
    firms_reading: ReadSettings | None = None  # where the firms file is read differently from the seats file

    @property
    def firms_key(self) -> str:
        return self.firm_id_in_firms or self.firm_id

    def for_firms(self) -> ReadSettings:
        changes = self.firms_reading.model_dump(exclude_defaults=True) if self.firms_reading else {}
        return self.model_copy(update=changes)
