package payment

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
)

// Reference is the bank's number of an offline payment. Its key is unique, so one transfer cannot pay
// two orders, however its number is typed.
type Reference struct {
	ReferenceKey string
	PayNo        string
	OrderNo      string
}

func (Reference) TableName() string { return "payment_references" }

// FoldReference leaves out what people cannot see or do not mind: letter case, width, white space and invisible marks.
func FoldReference(typed string) string {
	visible := func(r rune) rune {
		if unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}
	return strings.Map(visible, cases.Fold().String(norm.NFKC.String(typed)))
}

// referenceKey is a hash, because folding can make a text longer than its column.
func referenceKey(typed string) string { return ident.Derive("", FoldReference(typed)) }

// ReferencesOf returns the references of those payments that have one.
func ReferencesOf(payments []Payment) (references []Reference) {
	for _, p := range payments {
		if p.Reference != "" {
			references = append(references, Reference{ReferenceKey: referenceKey(p.Reference), PayNo: p.PayNo, OrderNo: p.OrderNo})
		}
	}
	return references
}

// FindByReference returns the payment that has a reference.
func FindByReference(q *gorm.DB, typed string) (p Payment, found bool, err error) {
	const hasIt = "gateway = ? AND pay_no = (SELECT pay_no FROM payment_references WHERE reference_key = ?)"
	return db.Find[Payment](q.Where(hasIt, GatewayOffline, referenceKey(typed)))
}
