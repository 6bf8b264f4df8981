"""What referee and candidate both run. None of it holds an expected value."""
