-- A hold lives on its attempt. MySQL has no ADD COLUMN IF NOT EXISTS, so each ALTER is chosen by a look
-- at the table. The columns are appended with defaults, and the index is built while writes go on.

-- +goose Up
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'attempts' AND column_name = 'hold'),
  'DO 0',
  'ALTER TABLE attempts
    ADD COLUMN hold            BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN hold_no         VARBINARY(255) NOT NULL DEFAULT '''',
    ADD COLUMN hold_expires_at DATETIME(6) NULL,
    ADD COLUMN capture_amount  BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN captures_asked  BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN capture_actor   VARCHAR(255) NOT NULL DEFAULT ''''');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'attempts' AND index_name = 'ix_attempts_hold'),
  'DO 0',
  'ALTER TABLE attempts ADD KEY ix_attempts_hold (hold_no), ALGORITHM=INPLACE, LOCK=NONE');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'sandbox_charges' AND column_name = 'hold_amount'),
  'DO 0',
  'ALTER TABLE sandbox_charges
    ADD COLUMN hold_amount     BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN hold_expires_at DATETIME(6) NULL');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;
