-- The twin of ../mysql/0004_console.sql, which explains the tables.

-- +goose Up
CREATE TABLE IF NOT EXISTS operators (
  id            INTEGER PRIMARY KEY AUTOINCREMENT,
  name          TEXT NOT NULL,
  role          TEXT NOT NULL,
  password_hash TEXT NOT NULL,
  generation    INTEGER NOT NULL,
  created_at    DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_operator_name ON operators (name);

CREATE TABLE IF NOT EXISTS operator_sessions (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  hash        TEXT NOT NULL,
  operator_id INTEGER NOT NULL,
  generation  INTEGER NOT NULL,
  expires_at  DATETIME NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_session_hash ON operator_sessions (hash);

CREATE TABLE IF NOT EXISTS tallies (
  id     INTEGER PRIMARY KEY AUTOINCREMENT,
  slot   TEXT NOT NULL,
  series TEXT NOT NULL,
  number INTEGER NOT NULL,
  amount INTEGER NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS uk_tally ON tallies (slot, series);

CREATE TABLE IF NOT EXISTS tally_cursor (
  id       INTEGER NOT NULL PRIMARY KEY,
  last_seq INTEGER NOT NULL
);

INSERT OR IGNORE INTO tally_cursor (id, last_seq) VALUES (1, 0);
