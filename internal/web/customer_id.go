package web

import (
	"context"
	"strings"
	"unicode"

	"orderd/internal/platform/db"
)

// MeantCustomerID returns an id without the spaces and invisible marks that a paste leaves around it.
// An id that is stored with them stays as it is, or its orders and credit could not be reached.
func MeantCustomerID(ctx context.Context, d *db.DB, id string) (string, error) {
	trimmed := strings.TrimFunc(id, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if trimmed == id {
		return id, nil
	}
	var stored bool
	err := d.Read(ctx).Raw(`SELECT EXISTS (SELECT 1 FROM orders WHERE customer_id = ?)
		OR EXISTS (SELECT 1 FROM credit_accounts WHERE customer_id = ?)`, id, id).Scan(&stored).Error
	if stored {
		return id, nil
	}
	return trimmed, err
}
