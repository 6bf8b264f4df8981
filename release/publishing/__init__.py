"""Putting a built version on the Hugging Face Hub: one commit, then one tag."""
