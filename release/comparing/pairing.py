"""Which entry of the old version became which of the new. An id is a content hash, so an edit changes it."""

from release.audit.database import Database

# The columns that a pair must share, surest first. Each key pairs what those before it left.
_SAME_CONTENT = (("id",), ("task_id", "kernel_id", "name"), ("task_id", "kernel_id"))
_SAME_LABEL = (("source_id", "name"), ("source_id",), ("name",), ("task_id",), ("withheld_place",))

KEY_COLUMNS = "id, subset, name, task_id, kernel_id, source_id, source, source_row"


def pair(database: Database) -> None:
    """From the tables `old` and `new`, makes the table `pairs` of their ids."""
    database.query("CREATE TABLE pairs (old_id TEXT, new_id TEXT)")
    for side in ("old", "new"):
        # A withheld entry has lost its name, and with a secret its hashes too. Its place is what is left.
        database.query(f"""
            CREATE VIEW unpaired_{side} AS
            SELECT *, CASE WHEN [subset, source, source_row::TEXT] IN (
                SELECT [subset, source, source_row::TEXT] FROM (FROM old UNION ALL FROM new) WHERE withheld
            ) THEN [source, source_row::TEXT] END AS withheld_place
            FROM {side} ANTI JOIN pairs ON id = {side}_id
        """)
    for key in (*_SAME_CONTENT, *_SAME_LABEL):
        # Copies of one content are paired in order. A label that several entries share says nothing.
        qualify = "" if key in _SAME_CONTENT else "QUALIFY count(*) OVER same = 1"
        columns, present = ", ".join(("subset", *key)), " AND ".join(f"{name} IS NOT NULL" for name in key)
        old, new = (
            f"""(
                SELECT id AS {side}_id, {columns},
                    row_number() OVER (same ORDER BY source, source_row, id) AS copy
                FROM unpaired_{side} WHERE {present} WINDOW same AS (PARTITION BY {columns}) {qualify}
            )"""
            for side in ("old", "new")
        )
        database.query(
            f"INSERT INTO pairs SELECT old_id, new_id FROM {old} JOIN {new} USING ({columns}, copy)"
        )
