"""Asking a built release: audit, show, verify, diff, report and ground."""
