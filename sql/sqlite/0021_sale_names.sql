-- A sale has the name that its product has now.

-- +goose Up
UPDATE sales SET name = COALESCE((SELECT name FROM products WHERE products.sku = sales.sku), name);
