-- Columns hold what queries filter on; the records themselves are JSON (src/record).
CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    parent TEXT REFERENCES jobs (id) ON DELETE CASCADE,
    started INTEGER NOT NULL,
    status TEXT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    -- Finding codes, each between spaces.
    findings TEXT NOT NULL,
    summary TEXT NOT NULL
);
CREATE INDEX jobs_running ON jobs (status) WHERE status = 'running';
CREATE INDEX jobs_by_parent ON jobs (parent) WHERE parent IS NOT NULL;

-- All that is needed to resume a job. Apart from `jobs`, so that listing stays quick.
CREATE TABLE plans (
    job TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
    plan TEXT NOT NULL
);

CREATE TABLE rounds (
    job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (job, number)
);

CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The root of the job's tree.
    tree TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    event TEXT NOT NULL
);
CREATE INDEX events_by_tree ON events (tree, number);

CREATE TABLE notes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    tree TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    note TEXT NOT NULL
);
CREATE INDEX notes_by_tree ON notes (tree, number);

CREATE TABLE approvals (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    asked INTEGER NOT NULL,
    message TEXT NOT NULL,
    -- The daily limit that refused the call; NULL if the provider did.
    daily_limit REAL,
    state TEXT NOT NULL CHECK (state IN ('pending', 'approved', 'denied', 'closed'))
);

-- Days are counted in UTC from the Unix epoch.
CREATE TABLE spend (
    day INTEGER PRIMARY KEY,
    usd REAL NOT NULL DEFAULT 0,
    raised_limit REAL NOT NULL DEFAULT 0
);
