-- An older orderd would misread what a newer one stores. Without meta it cannot start, and without
-- events.data one that is still running cannot commit a change that has an event.
-- Each statement is chosen by a look at the schema, so that it is safe to repeat after a crash.

-- +goose Up
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'events' AND column_name = 'data'),
  'ALTER TABLE events RENAME COLUMN data TO payload',
  'DO 0');
PREPARE ddl FROM @ddl;
EXECUTE ddl;

SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_name = 'meta'),
  'RENAME TABLE meta TO facts',
  'DO 0');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;

DELETE FROM facts WHERE name = 'format';
