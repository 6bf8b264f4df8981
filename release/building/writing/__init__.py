"""Writing one version: its Parquet shards, samples, evidence and manifest."""
