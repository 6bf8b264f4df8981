"""What a row's text shows without being run: its code, how that is called, and its operators."""
