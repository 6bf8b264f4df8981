"""`release report`: one HTML page with a release's charts and searchable entries."""
