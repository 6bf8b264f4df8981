"""A built release on disk or on the Hub: its file names, records and rows, and how files are put in place."""
