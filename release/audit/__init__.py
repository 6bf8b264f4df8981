"""DuckDB over a built release. Each .sql file here is a named audit; its first line is its title."""
