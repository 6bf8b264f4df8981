"""From a recipe to a release: read, screen, label, curate, judge, check the gates, write."""
