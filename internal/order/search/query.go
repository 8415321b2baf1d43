package search

import (
	"cmp"
	"slices"
	"strings"

	"orderd/internal/order"
	"orderd/internal/platform/valid"
)

// Query selects the orders that meet all of its fields that are set.
type Query struct {
	order.Filter
	// Text is the start of a number, an email address, a word of a name, a phone or a tracking number.
	Text string
	// Email is a whole address, in any letter case.
	Email   string
	Amounts *Amounts
	// Nothing is set for a caller who asks for orders that they may not see.
	Nothing bool
	// WithoutMetadata is set for a caller whose export must leave the metadata out.
	WithoutMetadata bool
}

// Amounts is a range of totals in one currency, with both ends included.
type Amounts struct {
	Currency    string
	Least, Most int64
}

// criteria are the parts of a query that need the index, in the form that terms have.
type criteria struct {
	text    string
	name    string
	phones  []string
	email   string
	amounts *Amounts
	// blank is set if text or an address was given, and nothing is left of it to look for.
	blank bool
	// spans are where the index is read. Every order that matches has a term in one of them.
	spans []span
}

// span is a range of terms, which includes from and excludes to.
type span struct{ from, to []byte }

// startingWith relies on no text having the byte 0xFF, which UTF-8 never uses.
func startingWith(prefix string) span {
	return span{from: []byte(clip(prefix)), to: []byte(clip(prefix) + "\xFF")}
}

func between(first, last string) span {
	return span{from: []byte(clip(first)), to: []byte(clip(last) + "\x00")}
}

func (q Query) parse() (criteria, error) {
	if err := cmp.Or(valid.Text("q", q.Text, 255), valid.Text("email", q.Email, 255)); err != nil {
		return criteria{}, err
	}
	text := fold(q.Text)
	c := criteria{
		text:    text,
		name:    joinUnspaced(text),
		phones:  typedPhones(text),
		email:   strings.TrimSpace(q.Email),
		amounts: q.Amounts,
	}
	c.blank = (q.Text != "" && c.text == "") || (q.Email != "" && fold(c.email) == "")

	// The index is read for the criterion that is likely to name the fewest orders.
	switch {
	case c.email != "":
		c.spans = []span{between(fold(c.email), fold(c.email))}
	case c.text != "":
		prefixes := append([]string{c.text, c.name}, c.phones...)
		slices.Sort(prefixes)
		for _, prefix := range slices.Compact(prefixes) {
			c.spans = append(c.spans, startingWith(prefix))
		}
		if strings.HasPrefix(text, order.NumberPrefix) && len(text) > timedNumberBytes {
			c.spans = append(c.spans, between(text[:timedNumberBytes], text[:timedNumberBytes]))
		}
	case c.amounts != nil:
		a := c.amounts
		c.spans = []span{between(amountTerm(a.Currency, a.Least), amountTerm(a.Currency, a.Most))}
	}
	return c, nil
}

func (c criteria) match(doc document) bool {
	if c.email != "" && !strings.EqualFold(doc.Email, c.email) {
		return false
	}
	if a := c.amounts; a != nil && (doc.Currency != a.Currency || doc.Amount < a.Least || doc.Amount > a.Most) {
		return false
	}
	if c.text == "" {
		return true
	}
	return anyStartsWith(doc.identifiers(), c.text) ||
		anyStartsWith(nameTerms(doc.Shipping.Name), c.name) ||
		anyStartsWith(phoneTerms(doc.Shipping.Phone), c.phones...)
}

func anyStartsWith(terms []string, prefixes ...string) bool {
	for _, term := range terms {
		for _, prefix := range prefixes {
			if strings.HasPrefix(term, prefix) {
				return true
			}
		}
	}
	return false
}
