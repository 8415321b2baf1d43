-- The console's operators, their sessions, and the figures of its overview.

-- +goose Up
-- A session counts only while its generation is its operator's, so raising that ends them all,
-- even one whose sign-in is still under way.
CREATE TABLE IF NOT EXISTS operators (
  id            BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name          VARBINARY(64) NOT NULL,
  role          VARBINARY(16) NOT NULL,
  password_hash VARBINARY(255) NOT NULL,
  generation    BIGINT NOT NULL,
  created_at    DATETIME(6) NOT NULL,
  UNIQUE KEY uk_operator_name (name)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS operator_sessions (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  hash        VARBINARY(64) NOT NULL,
  operator_id BIGINT NOT NULL,
  generation  BIGINT NOT NULL,
  expires_at  DATETIME(6) NOT NULL,
  UNIQUE KEY uk_session_hash (hash)
) ENGINE=InnoDB;

-- A slot is a quarter of an hour in UTC, so that slots add up to the days of any time zone.
CREATE TABLE IF NOT EXISTS tallies (
  id     BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  slot   VARBINARY(16) NOT NULL,
  series VARBINARY(32) NOT NULL,
  number BIGINT NOT NULL,
  amount BIGINT NOT NULL,
  UNIQUE KEY uk_tally (slot, series)
) ENGINE=InnoDB;

-- How far into the event feed the tallies reach.
CREATE TABLE IF NOT EXISTS tally_cursor (
  id       BIGINT NOT NULL PRIMARY KEY,
  last_seq BIGINT NOT NULL
) ENGINE=InnoDB;

INSERT IGNORE INTO tally_cursor (id, last_seq) VALUES (1, 0);
