package search

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"orderd/internal/money"
	"orderd/internal/order"
)

// word is one thing that was typed, in each form that it can match. A date, an amount or a phone number
// is one word, even with spaces in it.
type word struct {
	literal  string      // This can start an order's number or its email.
	squeezed string      // This can start a name, a phone or a tracking number, or be a payment's number.
	phones   []string    // Any of these can start a phone.
	totals   []Amounts   // Any of these can be the order's total.
	days     []time.Time // Any of these midnights can start the day on which the order was made.
}

// separatingComma matches each comma that is not inside a number.
var separatingComma = regexp.MustCompile(`(\D|^),|,(\D|$)`)

func parseWords(folded string, zone *time.Location) (words []word) {
	for fields := strings.Fields(separatingComma.ReplaceAllString(folded, "$1 $2")); len(fields) > 0; {
		w, used := nextWord(fields, zone)
		fields = fields[used:]
		if squeeze(w.literal) != "" { // Punctuation that stands alone is no word.
			words = append(words, w)
		}
	}
	return words
}

func nextWord(fields []string, zone *time.Location) (w word, used int) {
	if w, used = dayOrTotal(fields, zone); used > 0 {
		return w, used
	}
	for used = 1; used < len(fields) && phoneLike.MatchString(fields[used-1]+fields[used]); used++ {
		if _, other := dayOrTotal(fields[used:], zone); other > 0 {
			break
		}
	}
	return textWord(strings.Join(fields[:used], " ")), used
}

func textWord(text string) word {
	// An order's number is often copied with a # before it.
	w := word{literal: strings.TrimSpace(strings.TrimPrefix(text, "#")), squeezed: squeeze(text)}
	if phoneLike.MatchString(text) {
		w.phones = phoneForms(text)
	}
	return w
}

// dayOrTotal reads the first few fields as a date or an amount. Those are never taken for a phone.
func dayOrTotal(fields []string, zone *time.Location) (w word, used int) {
	for used = min(len(fields), 3); used > 0; used-- {
		text := strings.Join(fields[:used], " ")
		w = word{literal: text, days: parseDays(text, zone), totals: parseTotals(text)}
		if len(w.days) > 0 || len(w.totals) > 0 {
			break
		}
	}
	return w, used
}

var dayLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "2006年1月2日", "2.1.2006", "2-1-2006", "2/1/2006", "1/2/2006",
	"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006",
}

// parseDays returns two days for a date such as 3/4/2026.
func parseDays(text string, zone *time.Location) (midnights []time.Time) {
	for _, layout := range dayLayouts {
		// Digits with dashes that name another century are a phone number.
		if day, err := time.ParseInLocation(layout, text, zone); err == nil && day.Year()/100 == 20 {
			midnights = append(midnights, day)
		}
	}
	return midnights
}

// parseTotals takes a number for an amount if it has decimals or a currency. Otherwise it may start a phone.
func parseTotals(text string) (totals []Amounts) {
	number := strings.TrimSpace(strings.TrimFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) }))
	isAmount := number != text || strings.ContainsAny(number, ".,")

	number, code, hasCode := strings.Cut(number, " ")
	var currency string
	if hasCode {
		var err error
		if currency, err = money.Currency(code); err != nil {
			return nil
		}
		// Bob and Ron are currencies too, so a whole number needs one that has no decimals.
		isAmount = isAmount || money.Digits(currency) == 0
	}
	if !isAmount {
		return nil
	}
	for _, total := range ParseTotal(number) {
		totals = append(totals, Amounts{Currency: currency, Least: total, Most: total})
	}
	return totals
}

// spans have a term of every order that the word matches.
func (w word) spans() (spans []span) {
	if w.literal != "" {
		spans = append(spans, startingWith(literalTerm(w.literal)))
	}
	if strings.HasPrefix(w.literal, order.NumberPrefix) && len(w.literal) > timedNumberBytes {
		spans = append(spans, exactly(literalTerm(w.literal[:timedNumberBytes])))
	}
	if w.squeezed != "" {
		spans = append(spans, startingWith(w.squeezed), exactly(referenceTerm(w.squeezed)))
	}
	for _, phone := range w.phones {
		if phone != w.squeezed {
			spans = append(spans, startingWith(phone))
		}
	}
	for _, total := range w.totals {
		spans = append(spans, total.span())
	}
	for _, midnight := range w.days {
		spans = append(spans, span{from: timeTerm(midnight), to: timeTerm(midnight.AddDate(0, 0, 1))})
	}
	return spans
}

// Reason is what a word has matched in an order.
type Reason struct {
	Field Field
	Value string // It is empty for the order's number, total or day, which every list shows.
}

// Field is something that an order is found by.
type Field string

const (
	ByNumber    Field = "order number"
	ByEmail     Field = "email"
	ByName      Field = "name"
	ByPhone     Field = "phone"
	ByTracking  Field = "tracking number"
	ByReference Field = "payment or dispute"
	ByTotal     Field = "total"
	ByDay       Field = "day"
)

func (w word) match(doc document) (Reason, bool) {
	inTotal := func(a Amounts) bool { return a.include(doc) }
	inDay := func(midnight time.Time) bool {
		return !doc.CreatedAt.Before(midnight) && doc.CreatedAt.Before(midnight.AddDate(0, 0, 1))
	}
	switch {
	case startsWith(fold(doc.OrderNo), w.literal):
		return Reason{Field: ByNumber}, true
	case slices.ContainsFunc(w.totals, inTotal):
		return Reason{Field: ByTotal}, true
	case slices.ContainsFunc(w.days, inDay):
		return Reason{Field: ByDay}, true
	case w.squeezed != "" && parseName(doc.Shipping.Name).has(w.squeezed):
		return Reason{Field: ByName, Value: doc.Shipping.Name}, true
	case startsWith(fold(doc.Email), w.literal):
		return Reason{Field: ByEmail, Value: doc.Email}, true
	case w.matchesPhone(doc.Shipping.Phone):
		return Reason{Field: ByPhone, Value: doc.Shipping.Phone}, true
	}
	for _, trackingNo := range doc.TrackingNos {
		if startsWith(squeeze(fold(trackingNo)), w.squeezed) {
			return Reason{Field: ByTracking, Value: trackingNo}, true
		}
	}
	for _, reference := range doc.References {
		if w.squeezed != "" && squeeze(fold(reference)) == w.squeezed {
			return Reason{Field: ByReference, Value: reference}, true
		}
	}
	return Reason{}, false
}

func (w word) matchesPhone(phone string) bool {
	for _, form := range phoneForms(fold(phone)) {
		if startsWith(form, w.squeezed) || slices.ContainsFunc(w.phones, func(typed string) bool { return startsWith(form, typed) }) {
			return true
		}
	}
	return false
}

func startsWith(text, typed string) bool { return typed != "" && strings.HasPrefix(text, typed) }
