package cases

import (
	"orderd/internal/db"
	"orderd/internal/valid"
)

// Revise replaces the text of a case that the caller has locked and found open.
func Revise(tx *db.Tx, caseNo, detail string) error {
	_, err := table.Update(tx, db.Key{caseNo}, func(c *Case) { c.Detail = valid.Clip(detail) })
	return err
}
