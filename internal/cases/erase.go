package cases

import "orderd/internal/platform/db"

// EraseNotes removes the notes that were left on the orders' cases, and returns the numbers of those cases.
func EraseNotes(tx *db.Tx, orderNos []string) (caseNos []string, err error) {
	if err := tx.Model(&Case{}).Where("order_no IN ?", orderNos).Pluck("case_no", &caseNos).Error; err != nil {
		return nil, err
	}
	if len(caseNos) == 0 {
		return nil, nil
	}
	err = tx.Exec("UPDATE "+db.UsingIndex(tx.DB, "cases", "uk_case_no")+" SET note = '' WHERE case_no IN ?", caseNos).Error
	return caseNos, err
}
