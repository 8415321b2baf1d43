package credit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
)

const reasonCharsMax = 1000

// Kind says why a balance changed.
type Kind string

const (
	Adjusted    Kind = "adjusted"    // The shop granted or removed it.
	Transferred Kind = "transferred" // It went to another customer, or came from one.
	Spent       Kind = "spent"       // An order took it.
	Returned    Kind = "returned"    // That order was cancelled.
	Refunded    Kind = "refunded"
)

// Movement is one change of a balance. Movements are only ever added.
type Movement struct {
	db.Serial
	MovementNo string
	CustomerID string
	Currency   string
	Kind       Kind
	Amount     int64 // This is negative if it takes credit away.
	Balance    int64 // This is the balance after the movement.
	Reason     string
	OrderNo    string
	RefundNo   string
	TransferNo string
	Actor      string
	CreatedAt  time.Time

	// OtherCustomerID is who sent or received a transfer. Only ListMovements fills it in.
	OtherCustomerID string `gorm:"->"`
}

func (Movement) TableName() string { return "credit_movements" }

// move is the only way that a balance changes. The condition of its update keeps the balance from
// going below zero, however many orders race for it.
func move(tx *db.Tx, m Movement) (Movement, error) {
	account, err := openAccount(tx.DB, m.CustomerID, m.Currency)
	if err != nil {
		return m, err
	}
	result := tx.Exec("UPDATE credit_accounts SET balance = balance + ? WHERE customer_id = ? AND currency = ? AND balance + ? >= 0",
		m.Amount, m.CustomerID, m.Currency, m.Amount)
	if result.Error != nil {
		return m, result.Error
	}
	// Others may have moved the balance since it was read.
	if err := tx.Take(&account).Error; err != nil {
		return m, err
	}
	if result.RowsAffected == 0 {
		return m, account.errTooLittle(-m.Amount)
	}

	m.MovementNo = ident.New("crm_")
	m.Balance = account.Balance
	m.CreatedAt = tx.Now
	if err := tx.Create(&m).Error; err != nil {
		return m, err
	}
	return m, event.Add(tx, event.Event{Type: event.CreditMoved, OrderNo: m.OrderNo, Actor: m.Actor, Data: render.JSON(m.View())})
}

// MoveAll takes the accounts in the order that a transfer does.
func MoveAll(tx *db.Tx, movements []Movement) error {
	slices.SortStableFunc(movements, func(a, b Movement) int {
		return cmp.Or(cmp.Compare(a.CustomerID, b.CustomerID), cmp.Compare(a.Currency, b.Currency))
	})
	for _, m := range movements {
		if _, err := move(tx, m); err != nil {
			return err
		}
	}
	return nil
}

// Adjust grants or removes credit on the shop's word.
func Adjust(tx *db.Tx, customerID string, change api.NewCreditMovement, actor string) (Movement, error) {
	if change.Amount == 0 {
		return Movement{}, errs.Invalid("amount is required, and cannot be 0")
	}
	err := cmp.Or(
		valid.CustomerID(customerID),
		valid.Between("amount", change.Amount, -money.Max, money.Max),
		valid.Currency(&change.Currency),
		valid.Text("reason", change.Reason, reasonCharsMax),
	)
	if err != nil {
		return Movement{}, err
	}
	m, err := move(tx, Movement{
		CustomerID: customerID,
		Currency:   change.Currency,
		Kind:       Adjusted,
		Amount:     change.Amount,
		Reason:     change.Reason,
		Actor:      actor,
	})
	if err != nil {
		return m, err
	}
	return m, m.checkCeiling()
}

// checkCeiling is for grants and transfers. Credit that an order gives back is owed, and never refused.
func (m Movement) checkCeiling() error {
	if m.Amount > 0 && m.Balance > money.Max {
		return errs.Invalid("amount would take the balance of customer %q above 10^15", m.CustomerID)
	}
	return nil
}

// View is the movement as callers see it.
func (m Movement) View() api.CreditMovement {
	return api.CreditMovement{
		ID:         m.MovementNo,
		CustomerID: m.CustomerID,
		Currency:   m.Currency,
		Kind:       api.CreditMovementKind(m.Kind),
		Amount:     m.Amount,
		Balance:    m.Balance,
		Reason:     m.Reason,
		OrderNo:    m.OrderNo,
		RefundNo:   m.RefundNo,
		TransferID: m.TransferNo,
		Actor:      m.Actor,
		CreatedAt:  m.CreatedAt,
	}
}

// ListMovements returns a page of a customer's movements, in all currencies.
func ListMovements(ctx context.Context, d *db.DB, customerID string, page db.Page) (db.List[Movement], error) {
	const withOther = `*, CASE WHEN transfer_no = '' THEN '' ELSE (SELECT other.customer_id FROM credit_movements other
		WHERE other.transfer_no = credit_movements.transfer_no AND other.id <> credit_movements.id) END AS other_customer_id`
	return db.Newest[Movement](d.Read(ctx).Select(withOther).Where("customer_id = ?", customerID), page)
}
