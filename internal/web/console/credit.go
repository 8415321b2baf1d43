package console

import (
	"net/url"

	"orderd/api"
	"orderd/internal/credit"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/shop"
	"orderd/internal/web"
)

// creditPath names the customer in the query, since an id may be any text.
func creditPath(customerID string) string {
	return home + "/credit?customer=" + url.QueryEscape(customerID)
}

func (r *request) customerID() (string, error) {
	return web.MeantCustomerID(r.ctx, r.DB, r.http.QueryParam("customer"))
}

type creditPage struct {
	db.List[credit.Movement]
	CustomerID string
	Accounts   []credit.Account
	Facts      []fact
}

// Currency is the one that the page's forms start with.
func (p creditPage) Currency() string {
	if len(p.Rows) == 0 {
		return ""
	}
	return p.Rows[0].Currency
}

// showCredit shows one customer's credit, or else everyone's balances.
func (r *request) showCredit() (err error) {
	var page creditPage
	if page.CustomerID, err = r.customerID(); err != nil {
		return err
	}
	if page.CustomerID == "" {
		accounts, err := credit.ListAccounts(r.ctx, r.DB, r.page())
		if err != nil {
			return err
		}
		return render(r, "credits", "Store credit", accounts)
	}
	if err := valid.CustomerID(page.CustomerID); err != nil {
		return err
	}
	if page.Accounts, err = credit.Accounts(r.ctx, r.DB, page.CustomerID); err != nil {
		return err
	}
	if page.List, err = credit.ListMovements(r.ctx, r.DB, page.CustomerID, r.page()); err != nil {
		return err
	}
	page.Facts = creditFacts(page.Accounts, page.CustomerID)
	return render(r, "credit", "Store credit of "+page.CustomerID, page)
}

func creditFacts(accounts []credit.Account, customerID string) (facts []fact) {
	for _, a := range accounts {
		if a.CustomerID == customerID {
			facts = append(facts, fact{Label: "Balance in " + a.Currency, Value: web.Money(a.Balance, a.Currency)})
		}
	}
	return facts
}

// theCredit is the subject of a customer's forms. A transfer names its receiver too, so that the locks
// are taken in the order that every transfer uses.
func theCredit(customerID string, others ...string) subject {
	lock := func(tx *db.Tx) ([]fact, error) {
		accounts, err := credit.LockAccounts(tx, append(others, customerID))
		return creditFacts(accounts, customerID), err
	}
	return lockedSubject("this customer's credit", lock)
}

// creditAmount reads the form's amount in the form's currency.
func (r *request) creditAmount() (amount int64, currency string, err error) {
	currency = r.field("currency")
	if err := valid.Currency(&currency); err != nil {
		return 0, "", err
	}
	amount, err = r.refundAmount(currency)
	return amount, currency, err
}

func (r *request) moveCredit() error {
	amount, currency, err := r.creditAmount()
	if err != nil {
		return err
	}
	customerID, err := r.customerID()
	if err != nil {
		return err
	}
	change := api.NewCreditMovement{Currency: currency, Reason: r.field("reason")}
	switch r.field("direction") {
	case "grant":
		change.Amount = amount
	case "remove":
		change.Amount = -amount
	default:
		return errs.Invalid("choose whether to grant the credit or to remove it")
	}
	return r.submitSeen(theCredit(customerID), creditPath(customerID), "credited", func(form shop.Request) (shop.Answer, error) {
		return r.MoveCredit(r.ctx, form, customerID, change)
	})
}

func (r *request) transferCredit() error {
	amount, currency, err := r.creditAmount()
	if err != nil {
		return err
	}
	customerID, err := r.customerID()
	if err != nil {
		return err
	}
	to, err := web.MeantCustomerID(r.ctx, r.DB, r.field("to"))
	if err != nil {
		return err
	}
	wanted := api.NewCreditTransfer{
		From:     customerID,
		To:       to,
		Amount:   amount,
		Currency: currency,
		Reason:   r.field("reason"),
	}
	return r.submitSeen(theCredit(wanted.From, wanted.To), creditPath(wanted.From), "transferred", func(form shop.Request) (shop.Answer, error) {
		return r.TransferCredit(r.ctx, form, wanted)
	})
}

func creditMoment(m api.CreditMovement) moment {
	amount := web.Money(max(m.Amount, -m.Amount), m.Currency)
	return moment{Title: amount + " " + creditStories[credit.Kind(m.Kind)], Number: m.ID}
}

// creditStories end the sentences of the movements that an order causes.
var creditStories = map[credit.Kind]string{
	credit.Spent:    "taken from store credit",
	credit.Returned: "returned to store credit",
	credit.Refunded: "added to store credit",
}
