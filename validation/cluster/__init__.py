"""Runs on a Ray cluster. Only this package imports Ray, and only when a run asks for it."""
