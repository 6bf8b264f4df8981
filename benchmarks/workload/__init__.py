"""Any number of distinct kernels with their tasks, model-written. A set begins with each shorter one."""
