"""AMD's GPU-kernel dataset: its JSON records, its folders of tasks, and the join of the two."""
