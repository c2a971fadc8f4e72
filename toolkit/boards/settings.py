"""The settings that say where a study's tables are, and what their rows and columns stand for."""

from typing import Literal

from toolkit.boards.dataset import DIRECTOR, FIRM
from toolkit.io.settings import ReadSettings


class DataSettings(ReadSettings):
    """The [data] table of a study file. Paths are relative to the study file."""

    seats: str | None = None
    firms: str | None = None
    director_id: str = DIRECTOR
    firm_id: str = FIRM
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
