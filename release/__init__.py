"""Versioned GPU-kernel datasets in which every verdict and speedup is backed by evidence."""
