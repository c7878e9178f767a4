"""Reading and writing tables: CSV, spreadsheets, JSON and parquet."""
