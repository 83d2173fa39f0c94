"""The ledger's tables. Its `user_version` counts the steps that it has had. Never edit a released step: add one."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE runs (
            number INTEGER PRIMARY KEY, at TEXT NOT NULL, source TEXT NOT NULL, reviewer TEXT NOT NULL,
            change_key TEXT NOT NULL, head_name TEXT NOT NULL, base TEXT, head TEXT, policy TEXT
        )""",
        "CREATE INDEX runs_by_change ON runs (change_key)",
        """CREATE TABLE findings (
            number INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
            path TEXT NOT NULL, start INTEGER NOT NULL, "end" INTEGER NOT NULL,
            severity TEXT NOT NULL, confidence REAL NOT NULL,
            title TEXT NOT NULL, body TEXT NOT NULL, quote TEXT NOT NULL, lessons TEXT NOT NULL,
            code TEXT NOT NULL, standing TEXT NOT NULL, answer TEXT
        )""",
        "CREATE INDEX findings_by_run ON findings (run)",
        """CREATE TABLE rulings (
            number INTEGER PRIMARY KEY, finding INTEGER NOT NULL REFERENCES findings, at TEXT NOT NULL,
            kind TEXT NOT NULL, person TEXT NOT NULL, why TEXT NOT NULL, lesson TEXT
        )""",
        "CREATE INDEX rulings_by_finding ON rulings (finding)",
        """CREATE TABLE sessions (
            number INTEGER PRIMARY KEY, turn INTEGER NOT NULL, person TEXT NOT NULL, change_key TEXT NOT NULL,
            stage TEXT NOT NULL, change TEXT NOT NULL, record TEXT NOT NULL
        )""",
    ),
)
