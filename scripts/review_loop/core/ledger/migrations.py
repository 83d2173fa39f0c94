"""The ledger's tables. `user_version` counts the migrations applied. Never edit a released migration: add one.

Some stored names differ from the code's. `seats` are the panel's members, `pieces` the chunks of the patch, `reads`
which member got which chunk, `turns` the model's replies, `returns` the results of tool calls, `raws` the findings as
each reviewer gave them, and `dossier` the reviewers' context. `reports` are misses that people reported in pull-request
comments.
"""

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
    (
        "CREATE TABLE texts (key TEXT PRIMARY KEY, text TEXT NOT NULL)",
        """CREATE TABLE reviews (
            run INTEGER PRIMARY KEY REFERENCES runs, branch TEXT NOT NULL, level TEXT NOT NULL, verdict TEXT NOT NULL,
            seconds REAL NOT NULL, replay_of INTEGER REFERENCES reviews, budget TEXT NOT NULL,
            dossier TEXT NOT NULL REFERENCES texts
        )""",
        "CREATE INDEX reviews_by_branch ON reviews (branch)",
        """CREATE TABLE changed_files (
            run INTEGER NOT NULL REFERENCES reviews, path BLOB NOT NULL, text TEXT REFERENCES texts
        )""",
        "CREATE INDEX changed_files_by_run ON changed_files (run)",
        """CREATE TABLE pieces (
            run INTEGER NOT NULL REFERENCES reviews, number INTEGER NOT NULL, path TEXT NOT NULL,
            text TEXT NOT NULL REFERENCES texts, added TEXT NOT NULL, removed TEXT NOT NULL,
            start INTEGER NOT NULL, "end" INTEGER NOT NULL, key TEXT NOT NULL,
            is_generated INTEGER NOT NULL, is_sensitive INTEGER NOT NULL, PRIMARY KEY (run, number)
        )""",
        """CREATE TABLE seats (
            number INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES reviews, name TEXT NOT NULL, role TEXT NOT NULL,
            backend TEXT NOT NULL, model TEXT, effort TEXT, family TEXT NOT NULL, is_small INTEGER NOT NULL,
            takes_generated INTEGER NOT NULL, prompt TEXT NOT NULL REFERENCES texts, version TEXT NOT NULL,
            signature TEXT NOT NULL, stop TEXT, note TEXT NOT NULL, relay TEXT
        )""",
        "CREATE INDEX seats_by_run ON seats (run)",
        """CREATE TABLE reads (
            seat INTEGER NOT NULL REFERENCES seats, piece INTEGER NOT NULL, is_answered INTEGER NOT NULL,
            carried_from INTEGER REFERENCES reviews, PRIMARY KEY (seat, piece)
        ) WITHOUT ROWID""",
        """CREATE TABLE turns (
            number INTEGER PRIMARY KEY, seat INTEGER NOT NULL REFERENCES seats, at TEXT NOT NULL, seconds REAL NOT NULL,
            input INTEGER, output INTEGER, cached INTEGER, cache_written INTEGER, cost REAL,
            estimate INTEGER NOT NULL, reason TEXT NOT NULL, stop TEXT, text TEXT NOT NULL REFERENCES texts
        )""",
        "CREATE INDEX turns_by_seat ON turns (seat)",
        """CREATE TABLE returns (
            number INTEGER PRIMARY KEY, seat INTEGER NOT NULL REFERENCES seats, at TEXT NOT NULL, tool TEXT NOT NULL,
            arguments TEXT NOT NULL, text TEXT NOT NULL REFERENCES texts, path TEXT, start INTEGER, "end" INTEGER
        )""",
        "CREATE INDEX returns_by_seat ON returns (seat)",
        """CREATE TABLE raws (
            number INTEGER PRIMARY KEY, seat INTEGER NOT NULL REFERENCES seats, finding TEXT NOT NULL,
            fate TEXT NOT NULL, note TEXT NOT NULL, same_as INTEGER REFERENCES raws, validator INTEGER REFERENCES seats,
            outcome TEXT, reason TEXT NOT NULL, rank INTEGER, recorded INTEGER REFERENCES findings,
            earlier TEXT NOT NULL
        )""",
        "CREATE INDEX raws_by_seat ON raws (seat)",
        """CREATE TABLE misses (
            number INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES reviews, at TEXT NOT NULL, person TEXT NOT NULL,
            path TEXT NOT NULL, start INTEGER NOT NULL, "end" INTEGER NOT NULL, severity TEXT NOT NULL,
            title TEXT NOT NULL, cause TEXT NOT NULL, note TEXT NOT NULL, raw INTEGER REFERENCES raws
        )""",
    ),
    (
        """CREATE TABLE reports (
            number INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, at TEXT NOT NULL, person TEXT NOT NULL,
            author TEXT NOT NULL, head TEXT NOT NULL, path TEXT NOT NULL, start INTEGER NOT NULL,
            "end" INTEGER NOT NULL, severity TEXT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL,
            miss INTEGER REFERENCES misses, finding INTEGER REFERENCES findings
        )""",
        # A run's key is the same in every ledger that has it. Every copy of an older ledger computes the same keys.
        """CREATE TABLE run_keys (
            run INTEGER PRIMARY KEY REFERENCES runs, key TEXT NOT NULL UNIQUE, is_imported INTEGER NOT NULL
        )""",
        "INSERT INTO run_keys SELECT number, json_array(number, at, source, reviewer, change_key, head), 0 FROM runs",
        "CREATE INDEX runs_by_head ON runs (head)",
    ),
)
