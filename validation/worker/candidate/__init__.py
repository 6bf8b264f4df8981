"""The untrusted process: it loads the kernel, calls it and watches it, and never sees an expected value."""
