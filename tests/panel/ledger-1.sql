-- A ledger as version 0.1.0 wrote it. Never edit it.
BEGIN TRANSACTION;
CREATE TABLE findings (
            number INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
            path TEXT NOT NULL, start INTEGER NOT NULL, "end" INTEGER NOT NULL,
            severity TEXT NOT NULL, confidence REAL NOT NULL,
            title TEXT NOT NULL, body TEXT NOT NULL, quote TEXT NOT NULL, lessons TEXT NOT NULL,
            code TEXT NOT NULL, standing TEXT NOT NULL, answer TEXT
        );
INSERT INTO "findings" VALUES(1,1,'ledger/fees.py',2,2,'bug',0.8,'Zebra: day thirty is not charged','Okapi: the limit is exclusive, so a statement exactly thirty days late pays no fee.','if days > 30:','[]','    if days > 30:','live',NULL);
INSERT INTO "findings" VALUES(2,1,'ledger/fees.py',7,8,'improvement',0.8,'Zebra: anyone can waive fees','Okapi: the user is never checked for permission.','statement.fees.clear()','[]','def waive(statement, user):
    statement.fees.clear()','live',NULL);
CREATE TABLE rulings (
            number INTEGER PRIMARY KEY, finding INTEGER NOT NULL REFERENCES findings, at TEXT NOT NULL,
            kind TEXT NOT NULL, person TEXT NOT NULL, why TEXT NOT NULL, lesson TEXT
        );
INSERT INTO "rulings" VALUES(1,1,'2026-12-26T08:59:08+00:00','overridden','@dana','the contract gives thirty full days of grace, so the fee starts on day 31',NULL);
CREATE TABLE runs (
            number INTEGER PRIMARY KEY, at TEXT NOT NULL, source TEXT NOT NULL, reviewer TEXT NOT NULL,
            change_key TEXT NOT NULL, head_name TEXT NOT NULL, base TEXT, head TEXT, policy TEXT
        );
INSERT INTO "runs" VALUES(1,'2026-12-26T08:59:08+00:00','agent','agent','38545b653865926e41dbea8f2cf4f7b1a8673ac55f0e6bc531493ac6fc79e3e5','WORKTREE','de70e2ab4133c6c7a0df8609ca262284909fc5ed','6f5eea075fb8547cc70532b8659b4af4c7ddff33','de70e2ab4133c6c7a0df8609ca262284909fc5ed');
CREATE TABLE sessions (
            number INTEGER PRIMARY KEY, turn INTEGER NOT NULL, person TEXT NOT NULL, change_key TEXT NOT NULL,
            stage TEXT NOT NULL, change TEXT NOT NULL, record TEXT NOT NULL
        );
INSERT INTO "sessions" VALUES(1,1,'test@example.com','38545b653865926e41dbea8f2cf4f7b1a8673ac55f0e6bc531493ac6fc79e3e5','done','{"base": "de70e2ab4133c6c7a0df8609ca262284909fc5ed", "head": "6f5eea075fb8547cc70532b8659b4af4c7ddff33", "base_name": "main", "head_name": "WORKTREE", "files": {"ledger/fees.py": "def late_fee(statement, days):\n    if days > 30:\n        return statement.total * 0.02\n    return 0\n\n\ndef waive(statement, user):\n    statement.fees.clear()\n    return statement\n"}, "others": [], "before": {}}','{"number": 1, "person": "test@example.com", "started": "2026-12-26T08:59:08+00:00", "change_key": "38545b653865926e41dbea8f2cf4f7b1a8673ac55f0e6bc531493ac6fc79e3e5", "head": "6f5eea075fb8547cc70532b8659b4af4c7ddff33", "policy": {"name": "main", "commit": "de70e2ab4133c6c7a0df8609ca262284909fc5ed"}, "about": "Charge late fees.", "files": ["ledger/fees.py"], "lessons": [], "tour": [], "drill": "", "stage": "done", "target": null, "hints": [], "asks": 0, "comments": [], "review": "Day thirty is not charged in ledger/fees.py:2", "points": [{"text": "Day thirty is not charged in ledger/fees.py:2", "path": "ledger/fees.py", "start": 2, "end": 2}], "submitted": "2026-12-26T08:59:08+00:00", "has_agent_review": true, "items": [{"finding": {"path": "ledger/fees.py", "start": 7, "end": 8, "severity": "improvement", "confidence": 0.8, "title": "Zebra: anyone can waive fees", "body": "Okapi: the user is never checked for permission.", "quote": "statement.fees.clear()", "lessons": []}, "code": "def waive(statement, user):\n    statement.fees.clear()", "recorded": 2, "refuted": "", "refuted_by": null, "is_shown": true, "judgement": {"stance": "agree", "because": "it is so, by the code on that line", "lessons": []}, "is_caught": null}, {"finding": {"path": "ledger/fees.py", "start": 2, "end": 2, "severity": "bug", "confidence": 0.8, "title": "Zebra: day thirty is not charged", "body": "Okapi: the limit is exclusive, so a statement exactly thirty days late pays no fee.", "quote": "if days > 30:", "lessons": []}, "code": "    if days > 30:", "recorded": 1, "refuted": "@dana overrode it: the contract gives thirty full days of grace, so the fee starts on day 31", "refuted_by": null, "is_shown": true, "judgement": {"stance": "agree", "because": "it is so, by the code on that line", "lessons": []}, "is_caught": null}]}');
CREATE INDEX runs_by_change ON runs (change_key);
CREATE INDEX findings_by_run ON findings (run);
CREATE INDEX rulings_by_finding ON rulings (finding);
COMMIT;
PRAGMA user_version = 1;
