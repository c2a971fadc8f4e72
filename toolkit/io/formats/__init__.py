"""Each kind of file as a table of cells, indexed by the row numbers that its user sees."""

TEXT = (".csv", ".tsv", ".tab", ".txt", ".data", "")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LABELLED = (".dta", ".sav", ".zsav")
PARQUET = (".parquet", ".pq")
