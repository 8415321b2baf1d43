package settlement

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"orderd/internal/cases"
	"orderd/internal/platform/db"
	"orderd/internal/settlement/statement"
)

// CaseWrongStatement is the one case of a statement that has no row of the day it was given for.
const CaseWrongStatement cases.Kind = "wrong_statement"

// openCase gives d an open case that says what is so now, unless a person has dismissed this very
// difference. One that had gone away and is back, or has changed since it was dismissed, gets a new case.
func (d *Difference) openCase(tx *db.Tx) error {
	wanted := cases.Case{
		Kind:     cases.Kind(d.Kind),
		Detail:   strings.TrimSpace(d.Detail() + " " + d.Doubt),
		OrderNo:  d.OrderNo,
		Gateway:  d.Gateway,
		PayNo:    d.PayNo,
		RefundNo: d.refundName(),
	}
	// The subject of a payment or refund leaves out the day, so that all runs and days share its case.
	subject := []string{d.Gateway, string(d.Type), d.PayNo, d.refundName()}
	switch d.Type {
	case statement.Dispute, statement.DisputeReversal:
		subject = append(subject, d.DisputeNo)
	case statement.Adjustment:
		subject = append(subject, d.Date, d.Listed.String()) // It has no number of its own.
	case wholeDay:
		wanted.Kind = CaseWrongStatement
		subject = []string{d.Gateway, d.Date, d.OtherDate}
	default: // Its numbers are enough.
	}
	for number := 0; ; number++ {
		cause := append(slices.Clone(subject), strconv.Itoa(number))
		d.CaseNo = cases.No(wanted.Kind, cause...)
		earlier, found, err := cases.Lock(tx, d.CaseNo)
		if err != nil {
			return err
		}
		switch {
		case !found:
			return cases.Open(tx, wanted, cause...)
		case earlier.Status == cases.StatusOpen && earlier.Detail == wanted.Detail:
			return nil
		case earlier.Status == cases.StatusOpen:
			return cases.Amend(tx, d.CaseNo, wanted.Detail)
		case earlier.Resolution != cases.Cleared && sameAmounts(earlier.Detail, wanted.Detail):
			return nil // It stays dismissed.
		}
	}
}

var amountInText = regexp.MustCompile(`[\d.,]+ [A-Z]{3}\b`)

// sameAmounts reports whether two texts of a case name the same money, on whatever line or day. The
// text is what the person who dismissed the case saw, and is all that a case keeps of its amounts.
func sameAmounts(a, b string) bool {
	// Only the first sentence tells the difference. A second one gives the gateway's answer of the moment.
	a, _, _ = strings.Cut(a, ". ")
	b, _, _ = strings.Cut(b, ". ")
	return slices.Equal(amountInText.FindAllString(a, -1), amountInText.FindAllString(b, -1))
}

// withOpenCase selects, as d, the differences that still wait for a person.
func withOpenCase(q *gorm.DB) *gorm.DB {
	return q.Table("settlement_differences d").
		Joins("JOIN cases c ON c.case_no = d.case_no AND c.status = ?", cases.StatusOpen)
}

var (
	caseKinds = []cases.Kind{
		cases.Kind(MissingHere), cases.Kind(MissingAtGateway), cases.Kind(AmountDiffers), cases.Kind(ListedTwice),
		CaseWrongStatement, CaseUnsettled,
	}
	dateInText = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
)

// DateOfCase returns the day that a settlement's case is about, and "" for any other case. It is the first
// date in the text, which outlives the difference.
func DateOfCase(c cases.Case) string {
	if !slices.Contains(caseKinds, c.Kind) {
		return ""
	}
	return dateInText.FindString(c.Detail)
}
