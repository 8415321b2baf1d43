package credit

// A transfer needs two locks. If each took the sender's first, then A paying B while B pays A would
// leave each holding the lock that the other waits for: a deadlock. So every transfer takes its two
// accounts in the same order, whichever way the money goes. Both then ask for A's first, and the one
// that has to wait holds nothing.

import (
	"cmp"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/valid"
)

// Transfer moves credit from one customer to another. Both movements commit with the caller's
// transaction, or neither does.
func Transfer(tx *db.Tx, t api.NewCreditTransfer, actor string) (sent, received Movement, err error) {
	if err := checkTransfer(&t); err != nil {
		return sent, received, err
	}

	for _, customerID := range []string{min(t.From, t.To), max(t.From, t.To)} {
		if _, err := openAccount(tx.ForUpdate(), customerID, t.Currency); err != nil { // SELECT … FOR UPDATE
			return sent, received, err
		}
	}

	half := Movement{TransferNo: ident.New("crt_"), Kind: Transferred, Currency: t.Currency, Reason: t.Reason, Actor: actor}
	half.CustomerID, half.Amount = t.From, -t.Amount
	if sent, err = move(tx, half); err != nil {
		return sent, received, err
	}
	half.CustomerID, half.Amount = t.To, +t.Amount
	if received, err = move(tx, half); err != nil {
		return sent, received, err
	}
	return sent, received, received.checkCeiling()
}

// checkTransfer also puts the currency in capitals.
func checkTransfer(t *api.NewCreditTransfer) error {
	if err := valid.CustomerID(t.From); err != nil {
		return errs.Invalid("from: %v", err)
	}
	if err := valid.CustomerID(t.To); err != nil {
		return errs.Invalid("to: %v", err)
	}
	if t.From == t.To {
		return errs.Invalid("from and to must be different customers")
	}
	return cmp.Or(
		valid.Between("amount", t.Amount, 1, money.Max),
		valid.Currency(&t.Currency),
		valid.Text("reason", t.Reason, reasonCharsMax),
	)
}

// TransferView is a transfer as callers see it.
func TransferView(sent, received Movement) api.CreditTransfer {
	return api.CreditTransfer{
		ID:          sent.TransferNo,
		From:        sent.CustomerID,
		To:          received.CustomerID,
		Amount:      received.Amount,
		Currency:    sent.Currency,
		Reason:      sent.Reason,
		FromBalance: sent.Balance,
		ToBalance:   received.Balance,
		CreatedAt:   sent.CreatedAt,
	}
}
