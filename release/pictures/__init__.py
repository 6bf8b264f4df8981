"""Pictures of a release: charts for the card, and one HTML page."""
