"""ParallelKernelBench's convention: `solution` is called on several ranks and compared rank by rank."""
