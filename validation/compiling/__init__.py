"""Turns C++ sources into loadable extensions: toolchains, batches and the build cache."""
