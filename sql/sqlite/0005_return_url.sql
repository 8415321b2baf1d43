-- Where the checkout page sends a customer who has paid.

-- +goose Up
ALTER TABLE orders ADD COLUMN return_url TEXT;
