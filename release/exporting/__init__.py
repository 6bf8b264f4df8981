"""A built release in the formats that trainers and evaluators read."""
