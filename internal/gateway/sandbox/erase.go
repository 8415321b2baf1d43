package sandbox

import "orderd/internal/platform/db"

// EraseReturnURLs has the attempts' pages lead back to their orders' checkout, as the erased attempts do.
// The sandbox keeps its books in orderd's database, so an erasure must reach them too.
func EraseReturnURLs(tx *db.Tx, attemptNos []string) error {
	if len(attemptNos) == 0 {
		return nil
	}
	return tx.Exec("UPDATE "+db.UsingIndex(tx.DB, "sandbox_charges", "uk_charge_attempt")+`
		SET return_url = (SELECT a.return_url FROM attempts a WHERE a.attempt_no = sandbox_charges.attempt_no)
		WHERE attempt_no IN ?`, attemptNos).Error
}
