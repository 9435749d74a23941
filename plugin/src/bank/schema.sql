-- Format 1. This SQL runs unchanged on every store. A `body` is JSON and is the truth; other columns find it.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

-- `seq` numbers the commit that last changed a row, so that each process can follow the others.
CREATE TABLE assets (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    seq BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX assets_by_workspace ON assets (workspace);
-- With the id, so that a commit of many assets can be read a page at a time.
CREATE INDEX assets_by_seq ON assets (seq, id);

CREATE TABLE versions (
    asset TEXT NOT NULL,
    version BIGINT NOT NULL,
    episode TEXT,
    at BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (asset, version)
);
CREATE INDEX versions_by_episode ON versions (episode);

CREATE TABLE evidence (
    asset TEXT NOT NULL,
    stance TEXT NOT NULL,
    at BIGINT NOT NULL,
    episode TEXT,
    body TEXT NOT NULL,
    PRIMARY KEY (asset, stance, at)
);
CREATE INDEX evidence_by_episode ON evidence (episode);

-- A row here marks its episode as learned, and stays when the body ages out.
CREATE TABLE episodes (
    id TEXT PRIMARY KEY,
    task TEXT NOT NULL,
    workspace TEXT NOT NULL,
    user_name TEXT,
    account TEXT,
    ended_at BIGINT NOT NULL,
    body TEXT
);
CREATE INDEX episodes_by_task ON episodes (task, ended_at);
CREATE INDEX episodes_by_workspace ON episodes (workspace, ended_at);
CREATE INDEX episodes_kept ON episodes (ended_at) WHERE body IS NOT NULL;

-- Calls that were rejected, known only by a keyed hash. A null body means that the call has since worked.
CREATE TABLE rejections (
    workspace TEXT NOT NULL,
    fingerprint BIGINT NOT NULL,
    episode TEXT NOT NULL,
    at BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    body TEXT,
    PRIMARY KEY (workspace, fingerprint)
);
CREATE INDEX rejections_by_seq ON rejections (seq);

-- What learning has spent on models. `day` is the time at which the day began.
CREATE TABLE spending (
    day BIGINT NOT NULL,
    workspace TEXT NOT NULL,
    purpose TEXT NOT NULL,
    calls BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, workspace, purpose)
);

-- Surprising episodes, for a model to read. `topic` is a hash. One is free to take from `due`, and done when that is null.
CREATE TABLE reflections (
    episode TEXT PRIMARY KEY REFERENCES episodes (id) ON DELETE CASCADE,
    topic BIGINT NOT NULL,
    urgency BIGINT NOT NULL,
    at BIGINT NOT NULL,
    due BIGINT,
    tries BIGINT NOT NULL
);
CREATE INDEX reflections_by_due ON reflections (due);
CREATE INDEX reflections_by_topic ON reflections (topic);

-- Embeddings, which can always be made again. `digest` is that of the text that was embedded.
CREATE TABLE vectors (
    asset TEXT NOT NULL REFERENCES assets (id) ON DELETE CASCADE,
    model TEXT NOT NULL,
    digest BIGINT NOT NULL,
    vector TEXT NOT NULL,
    PRIMARY KEY (asset, model)
);

-- Each task in numbers, which outlive its episode.
CREATE TABLE figures (episode TEXT PRIMARY KEY, workspace TEXT NOT NULL, ended_at BIGINT NOT NULL, body TEXT NOT NULL);
CREATE INDEX figures_by_time ON figures (ended_at, episode);
CREATE INDEX figures_by_workspace ON figures (workspace, ended_at, episode);

-- Running sums of `figures`: by day, by workspace, by conversation and by holdout group.
CREATE TABLE tallies (
    level TEXT NOT NULL,
    workspace TEXT NOT NULL,
    key BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (level, workspace, key)
);

-- The days on which the bank was used, and how many it had lived by then. Ages are measured by these.
CREATE TABLE calendar (day BIGINT PRIMARY KEY, lived BIGINT NOT NULL);
CREATE INDEX calendar_by_lived ON calendar (lived);

-- When an asset was last shown to a task that did not fail.
CREATE TABLE uses (asset TEXT PRIMARY KEY, at BIGINT NOT NULL);

-- Hashes of what was forgotten, so that tasks that were under way do not bring it back.
CREATE TABLE forgotten (at BIGINT PRIMARY KEY, body TEXT NOT NULL);

-- Feedback on tasks that have not ended yet.
CREATE TABLE waiting_feedback (task TEXT NOT NULL, at BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (task, at));

-- The episodes in which the ontology denied something, by the time of the last denial.
CREATE TABLE denials (episode TEXT PRIMARY KEY REFERENCES episodes (id) ON DELETE CASCADE, at BIGINT NOT NULL);
CREATE INDEX denials_by_time ON denials (at);

-- Answers that wait for a person, or that one has decided on.
CREATE TABLE escalations (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    task TEXT NOT NULL,
    workspace TEXT NOT NULL,
    user_name TEXT,
    account TEXT,
    at BIGINT NOT NULL,
    decided BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX escalations_by_digest ON escalations (digest);
CREATE INDEX escalations_by_state ON escalations (decided, at);
