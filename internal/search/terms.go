package search

// Names, phones and tracking numbers are terms as they are, folded and squeezed. Every other kind of term
// starts with a byte that text never has, so that a look-up of one kind does not propose another.

import (
	"encoding/binary"
	"hash/fnv"
	"time"

	"orderd/internal/order"
)

const (
	literalMark   = "\xFB"
	referenceMark = "\xFC"
	timeMark      = "\xFD"
	totalMark     = "\xFE"

	termBytesMax = 64
	// So much of a number that orderd chose tells its time to 32 ms. Orders made in a rush share that term.
	timedNumberBytes = len(order.NumberPrefix) + 9
	// Every zone's midnight starts a quarter of an hour.
	timeStep = 15 * time.Minute
)

// clip is a term as the index holds it.
func clip(term string) string { return term[:min(len(term), termBytesMax)] }

// literalTerm is for an order's number and its email, whose punctuation counts.
func literalTerm(folded string) string { return literalMark + folded }

// referenceTerm is for a payment's or a dispute's number. Those are long and found only whole, so a hash will do.
func referenceTerm(squeezed string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(squeezed))
	return string(hash.Sum([]byte(referenceMark)))
}

func timeTerm(at time.Time) string { return numberTerm(timeMark, uint64(at.Truncate(timeStep).Unix())) }

// totalTerm ends with the currency, so that one range has a total in all currencies.
func totalTerm(total Total, currency string) string {
	return numberTerm(totalMark, uint64(total)) + currency
}

// numberTerm sorts as its number does.
func numberTerm(mark string, number uint64) string {
	return string(binary.BigEndian.AppendUint64([]byte(mark), number))
}

// span is a range of terms, which includes from and excludes to. If currency is set, they must end with it.
type span struct{ from, to, currency string }

// startingWith relies on no text having the byte 0xFF, which UTF-8 never uses.
func startingWith(prefix string) span { return span{from: clip(prefix), to: clip(prefix) + "\xFF"} }

func between(first, last string) span { return span{from: clip(first), to: clip(last) + "\x00"} }

func exactly(term string) span { return between(term, term) }
