"""Large records, made by copying one real run. They read like real ones, but do not verify."""

import sqlite3
from contextlib import closing
from functools import cache

from stage import Stage

# A copy has the first two and the last two events of the real run, and repeats the third between.
COPY = """
    PRAGMA cache_size = -200000;
    BEGIN;
    CREATE TEMP TABLE real AS SELECT * FROM runs;
    CREATE TEMP TABLE real_events AS SELECT * FROM events;
    CREATE TEMP TABLE counting AS
        WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT max({runs}, {each}))
        SELECT n FROM up;
    CREATE TEMP TABLE places AS
        SELECT n, iif(n <= 2, n, max(3, n - {each} + head_seq)) AS source
        FROM counting, real WHERE n <= {each};
    DELETE FROM runs;
    DELETE FROM events;
    INSERT INTO runs (number, id, head_seq, {columns})
        SELECT number + n, 'run_' || lower(hex(randomblob(8))), {each}, {columns}
        FROM counting, real WHERE n <= {runs};
    INSERT INTO events
        SELECT prev_hash, real_events.id, runs.id, n, type, real_events.source, actor_type,
            actor_id, runs.id, real_events.created_at, payload, hash
        FROM runs CROSS JOIN places CROSS JOIN real_events ON seq = places.source;
    COMMIT;
"""
OTHER_COLUMNS = """
    SELECT group_concat(name) FROM pragma_table_info('runs')
    WHERE name NOT IN ('number', 'id', 'head_seq')
"""


@cache
def store(stage: Stage, events: int, events_each: int) -> dict[str, str]:
    """The environment that selects a record of so many events, at most events_each in a run."""
    state = stage.directory()
    stage.output(stage.directory(), "env", f"DURWARD_HOME={state}", *stage.caged("true"))
    each = min(events, events_each)
    with closing(sqlite3.connect(state / "durward.db")) as db:
        (columns,) = db.execute(OTHER_COLUMNS).fetchone()
        db.executescript(COPY.format(runs=events // each, each=each, columns=columns))
    return {"DURWARD_HOME": str(state)}
