"""Checking that a built release is whole, and that what it says about its rows is true."""
