package search

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"orderd/internal/order"
	"orderd/internal/platform/valid"
)

// wordsLookedUpMax bounds the reads of the index. Every word is still tested.
const wordsLookedUpMax = 4

// Query selects the orders that meet all of its fields that are set.
type Query struct {
	order.Filter
	// Text is words in any order, each of which must match something in an order.
	Text string
	// Zone is where a date in Text begins and ends. It is UTC if nil.
	Zone *time.Location
	// Email is a whole address, in any letter case.
	Email   string
	Amounts *Amounts
	// Nothing is set for a caller who asks for orders that they may not see.
	Nothing bool
	// WithoutMetadata is set for a caller whose export must leave the metadata out.
	WithoutMetadata bool
	// ByLine gives an export a row for each line of an order.
	ByLine bool
}

// Amounts is a range of totals, with both ends included. Without a currency it holds for every one.
type Amounts struct {
	Currency    string
	Least, Most Total
}

func (a Amounts) include(doc document) bool {
	total := TotalOf(doc.Amount, doc.Currency)
	return a.Least <= total && total <= a.Most && (a.Currency == "" || a.Currency == doc.Currency)
}

func (a Amounts) span() span {
	return span{from: totalTerm(a.Least, ""), to: totalTerm(a.Most, "\xFF"), currency: a.Currency}
}

// criteria are the parts of a query that need the index.
type criteria struct {
	// readings are the ways to cut the text into words. An order must match every word of one of them.
	readings [][]word
	email    string
	amounts  *Amounts
	// blank is set if text or an address was given, and nothing is left of it to look for.
	blank bool
}

func (q Query) parse() (criteria, error) {
	if err := cmp.Or(valid.Text("q", q.Text, 255), valid.Text("email", q.Email, 255)); err != nil {
		return criteria{}, err
	}
	c := criteria{email: strings.TrimSpace(q.Email), amounts: q.Amounts}
	text := fold(q.Text)
	words := parseWords(text, cmp.Or(q.Zone, time.UTC))
	if len(words) > 0 {
		c.readings = append(c.readings, words)
	}
	// The spaces may be inside one thing, such as a tracking number.
	if len(words) != 1 && text != "" {
		c.readings = append(c.readings, []word{textWord(text)})
	}
	c.blank = (q.Text != "" && text == "") || (q.Email != "" && fold(c.email) == "")
	return c, nil
}

// plans say what to read of the index. Every order that matches is proposed by one of them.
func (c criteria) plans() (plans []plan) {
	if c.email != "" {
		return []plan{{{spans: []span{exactly(literalTerm(fold(c.email)))}}}}
	}
	var amounts plan
	if c.amounts != nil {
		amounts = plan{{spans: []span{c.amounts.span()}}}
	}
	if len(c.readings) == 0 && amounts != nil {
		return []plan{amounts}
	}
	for _, words := range c.readings {
		// Long words tend to be rare.
		longestFirst := slices.SortedStableFunc(slices.Values(words), func(a, b word) int { return len(b.literal) - len(a.literal) })
		var all plan
		for _, w := range longestFirst[:min(len(words), wordsLookedUpMax)] {
			all = append(all, need{spans: w.spans()})
		}
		plans = append(plans, append(all, amounts...))
	}
	return plans
}

// match tests an order, and says what the text has matched in it.
func (c criteria) match(doc document) (reasons []Reason, ok bool) {
	if c.email != "" && !strings.EqualFold(doc.Email, c.email) {
		return nil, false
	}
	if c.amounts != nil && !c.amounts.include(doc) {
		return nil, false
	}
	for _, words := range c.readings {
		if reasons, ok := matchAll(words, doc); ok {
			return reasons, true
		}
	}
	return nil, len(c.readings) == 0
}

func matchAll(words []word, doc document) (reasons []Reason, ok bool) {
	for _, w := range words {
		reason, ok := w.match(doc)
		if !ok {
			return nil, false
		}
		if !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons, true
}
