"""The checks, in order. They run in the supervising process, which sees no tensor."""
