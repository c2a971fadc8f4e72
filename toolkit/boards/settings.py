"""The settings that say where a study's tables are, and what their rows and columns stand for."""

import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, field_validator, model_validator

from toolkit.boards.dataset import DIRECTOR, FIRM
from toolkit.io.settings import ReadSettings

YEAR_END = "12-31"

Year = Annotated[int, Field(ge=1, le=2200)]


class DataSettings(ReadSettings):
    """The [data] table of a study file. Paths are relative to the study file."""

    seats: str | None = None
    firms: str | None = None
    director_id: str = DIRECTOR
    firm_id: str = FIRM
    firm_id_in_firms: str | None = None  # where the firms table calls it something else
    firm_link: str | None = None  # the seats' column that matches it, where that is not firm_id
    seat_rows: str | dict[str, Any] | None = None  # a rule like a sample's; other rows are ignored before counting
    firm_rows: str | dict[str, Any] | None = None
    directorships: str | None = None  # a column of counts, to use instead of counting seats
    year: int | None = None
    years: tuple[Year, Year] | None = None  # the first and last of a panel
    year_column: str | None = None  # "year", if a year is set
    year_column_in_firms: str | None = None
    fiscal_year: Literal["latest", "compustat"] = "latest"  # the year in which a date of accounts counts
    start_column: str | None = None  # with end_column, a row of seats is an appointment
    end_column: str | None = None
    as_of: str = YEAR_END  # each year's counting day
    date_order: Literal["dmy", "mdy"] | None = None
    unknown_dates: Literal["refuse", "drop", "extend"] = "refuse"
    all_current: StrictBool = False  # every row is a seat held at one time, whatever dates the table has
    blank_is_no: tuple[str, ...] = ()  # 0/1 columns in which only the yeses are filled in
    repeated_seats: Literal["refuse", "merge"] = "refuse"
    similar_ids: Literal["refuse", "same", "different"] = "refuse"  # such as 001009 and 1009
    unknown_directors: tuple[str | int | float, ...] | None = None  # identifiers that stand for nobody in particular
    firms_reading: ReadSettings | None = None  # where the firms file is read differently from the seats file

    @property
    def firms_key(self) -> str:
        return self.firm_id_in_firms or self.firm_link or self.firm_id

    @property
    def span(self) -> tuple[int, int] | None:
        """The first and last year of the study, if it names any."""
        return self.years if self.year is None else (self.year, self.year)

    def for_firms(self) -> ReadSettings:
        changes = self.firms_reading.model_dump(exclude_defaults=True) if self.firms_reading else {}
        # Where one table begins and ends says nothing of the other.
        return self.model_copy(update={"first_row": None, "last_row": None} | changes)

    @field_validator("years", mode="before")
    @classmethod
    def _two_years(cls, years: Any) -> Any:
        if years is not None and not (isinstance(years, list | tuple) and len(years) == 2):
            raise ValueError("give the first and the last year, such as [2012, 2019]")
        return years

    @field_validator("as_of")
    @classmethod
    def _a_day_of_every_year(cls, day: str) -> str:
        try:
            return datetime.datetime.strptime(f"2001-{day}", "%Y-%m-%d").strftime("%m-%d")
        except ValueError:
            raise ValueError('give a month and a day that every year has, such as "06-30"') from None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.year is not None and self.years is not None:
            raise ValueError("set year for one year or years for a panel, not both")
        if self.years is not None and self.years[0] > self.years[1]:
            raise ValueError("years gives the first year and then the last")
        if (self.start_column is None) != (self.end_column is None):
            raise ValueError("appointments need both start_column and end_column")
        if self.start_column is None and self.as_of != YEAR_END:
            raise ValueError("as_of is the day on which appointments are counted: set start_column and end_column too")
        if self.start_column and self.year is not None and not 1900 < self.year <= 2200:
            raise ValueError("year must have four digits, such as 2019")
        if self.start_column and self.directorships and self.years and self.years[0] < self.years[1]:
            raise ValueError("an appointment's one count of directorships cannot hold for several years: remove it")
        return self
