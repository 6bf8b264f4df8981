"""The records that every layer shares, and helpers that need neither a source nor a release."""
