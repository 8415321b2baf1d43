// Package credit keeps store credit: a balance for each customer and currency, which is always the
// sum of its movements.
//
// Start reading at transfer.go.
package credit

import (
	"context"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// Account is a customer's balance in one currency. The first movement opens it.
type Account struct {
	db.Serial
	CustomerID string
	Currency   string
	Balance    int64
}

func (Account) TableName() string { return "credit_accounts" }

// View is the account as callers see it.
func (a Account) View() api.CreditBalance {
	return api.CreditBalance{Currency: a.Currency, Balance: a.Balance}
}

// Accounts returns a customer's accounts, by currency.
func Accounts(ctx context.Context, d *db.DB, customerID string) (all []Account, err error) {
	err = d.Read(ctx).Where("customer_id = ?", customerID).Order("currency").Find(&all).Error
	return all, err
}

// LockAccounts locks all the accounts of some customers, in the order that a transfer takes them.
func LockAccounts(tx *db.Tx, customerIDs []string) (all []Account, err error) {
	q := tx.ForUpdate().Table(db.UsingIndex(tx.DB, "credit_accounts", "uk_credit_account"))
	err = q.Where("customer_id IN ?", customerIDs).Order("customer_id, currency").Find(&all).Error
	return all, err
}

// ListAccounts returns a page of everyone's accounts, newest first.
func ListAccounts(ctx context.Context, d *db.DB, page db.Page) (db.List[Account], error) {
	return db.Newest[Account](d.Read(ctx), page)
}

// Outstanding is what the shop owes all its customers in credit, by currency. It is for metrics, so
// the sums are floats, which cannot overflow.
func Outstanding(ctx context.Context, d *db.DB) (map[string]float64, error) {
	var sums []struct {
		Currency string
		Total    float64
	}
	err := d.Read(ctx).Model(&Account{}).Select("currency, SUM(balance * 1.0) AS total").Group("currency").Scan(&sums).Error
	totals := map[string]float64{}
	for _, sum := range sums {
		totals[sum.Currency] = sum.Total
	}
	return totals, err
}

// openAccount returns an account, and makes an empty one if there is none. If two transactions make
// it at once, the unique index refuses the second, which db.Tx then runs again.
func openAccount(q *gorm.DB, customerID, currency string) (a Account, err error) {
	err = q.FirstOrCreate(&a, Account{CustomerID: customerID, Currency: currency}).Error
	return a, err
}

func (a Account) errTooLittle(wanted int64) error {
	return errs.New(errs.InsufficientCredit, "customer %q has %s of store credit, and %s is needed",
		a.CustomerID, money.Display(a.Balance, a.Currency), money.Display(wanted, a.Currency))
}
