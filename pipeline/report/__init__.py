"""The report: a verdict, tables and examples on one page."""
