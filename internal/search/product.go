package search

import (
	"context"
	"slices"
	"strings"

	"orderd/internal/platform/db"
	"orderd/internal/stock"
)

// Products returns the first few whose name has every word of the text. It reads through the catalogue,
// which has no index of words.
func Products(ctx context.Context, d *db.DB, text string, limit int) (found []stock.Product, err error) {
	var words []string
	for field := range strings.FieldsSeq(fold(text)) {
		if squeezed := squeeze(field); squeezed != "" {
			words = append(words, squeezed)
		}
	}
	if len(words) == 0 {
		return nil, nil
	}
	rows, err := d.Read(ctx).Table("products").Select("sku, name").Order("id").Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for len(found) < limit && rows.Next() {
		var p stock.Product
		if err := rows.Scan(&p.SKU, &p.Name); err != nil {
			return nil, err
		}
		parts := parseName(p.Name)
		if !slices.ContainsFunc(words, func(word string) bool { return !parts.has(word) }) {
			found = append(found, p)
		}
	}
	return found, rows.Err()
}
