"""What must not be published: secrets, personal paths, other licences, and names under blind review."""
