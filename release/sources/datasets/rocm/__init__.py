"""Questions and answers derived from a checkout of rocBLAS or rocSOLVER, with no language model."""
