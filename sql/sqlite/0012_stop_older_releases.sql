-- An older orderd would misread what a newer one stores. Without meta it cannot start, and without
-- events.data one that is still running cannot commit a change that has an event.

-- +goose Up
ALTER TABLE events RENAME COLUMN data TO payload;
ALTER TABLE meta RENAME TO facts;
DELETE FROM facts WHERE name = 'format';
