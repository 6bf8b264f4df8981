"""Compiling C++ for a GPU that is not present."""
