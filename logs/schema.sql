-- Format 1, which never changes. migrations.py has what came later, and gives `games` a column
-- for each parameter and metric.

CREATE TABLE visits (
    id TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,  -- the clock in µs, rising with each write: a merge keeps the later
    position INTEGER NOT NULL,  -- the clock in µs, but always past the row before: see `Store`
    player TEXT NOT NULL,
    started_at TEXT NOT NULL,
    study TEXT,
    arm TEXT,
    site TEXT,
    settings TEXT,  -- settings.id
    learner TEXT,  -- learners.id
    arm_sequence TEXT,  -- names a block randomisation,
    arm_draw INTEGER,  -- and this visit's place in it
    last_screen TEXT
) STRICT;
CREATE INDEX visits_in_order ON visits (position);
CREATE INDEX visits_by_draw ON visits (arm_sequence, arm_draw) WHERE arm_sequence IS NOT NULL;

CREATE TABLE answers (
    visit TEXT NOT NULL REFERENCES visits ON DELETE CASCADE,
    question TEXT NOT NULL,  -- `stored_as` of its description
    after_game INTEGER NOT NULL,  -- 0 before the first
    value TEXT NOT NULL,
    ms INTEGER,  -- these four are empty for a headless bot
    first TEXT,
    moves INTEGER,
    character TEXT,
    PRIMARY KEY (visit, question, after_game)
) STRICT, WITHOUT ROWID;

CREATE TABLE games (
    id TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    visit TEXT NOT NULL REFERENCES visits ON DELETE CASCADE,
    number INTEGER NOT NULL,
    started_at TEXT NOT NULL,
    seed INTEGER NOT NULL,
    director TEXT NOT NULL,
    model TEXT,
    probability REAL,
    reward REAL,
    "end" TEXT NOT NULL,
    late_ticks INTEGER NOT NULL,
    settled INTEGER  -- as `position`, from when the reward is final and may be learnt from
) STRICT;
CREATE INDEX games_in_order ON games (position);
CREATE INDEX games_as_settled ON games (settled) WHERE settled IS NOT NULL;
CREATE INDEX games_by_visit ON games (visit);

CREATE TABLE chunks (
    game TEXT NOT NULL REFERENCES games ON DELETE CASCADE,
    ticks_before INTEGER NOT NULL,
    data BLOB NOT NULL,  -- see chunks.py
    PRIMARY KEY (game, ticks_before)
) STRICT;

CREATE TABLE settings (
    id TEXT PRIMARY KEY,
    json TEXT NOT NULL  -- a study with every default filled in
) STRICT;

CREATE TABLE learners (
    id TEXT PRIMARY KEY,
    json TEXT NOT NULL,  -- how to build the director
    origin TEXT,  -- the model that it began as
    through INTEGER,  -- games.settled of the last game in `state`
    state BLOB  -- safetensors
) STRICT;

-- Only ids stay, so that no merge and no running kiosk brings a forgotten visit back.
CREATE TABLE forgotten (visit TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TRIGGER visit_stays_forgotten BEFORE INSERT ON visits
WHEN NEW.id IN forgotten BEGIN SELECT RAISE(IGNORE); END;

CREATE TRIGGER answer_stays_forgotten BEFORE INSERT ON answers
WHEN NEW.visit IN forgotten BEGIN SELECT RAISE(IGNORE); END;

CREATE TRIGGER game_stays_forgotten BEFORE INSERT ON games
WHEN NEW.visit IN forgotten BEGIN SELECT RAISE(IGNORE); END;

CREATE TRIGGER chunk_stays_forgotten BEFORE INSERT ON chunks
WHEN NOT EXISTS (SELECT 1 FROM games WHERE id = NEW.game) BEGIN SELECT RAISE(IGNORE); END;
