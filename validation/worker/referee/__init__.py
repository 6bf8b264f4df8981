"""The trusted process: it runs the reference and compares. No kernel's code is loaded into it."""
