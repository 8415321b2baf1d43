package statement

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/unicode/norm"

	"orderd/internal/errs"
)

// A layout describes one statement format.
type layout struct {
	format    string
	title     string // for messages, with its article
	encoding  encoding.Encoding
	charset   string // the encoding's name, for messages
	zone      *time.Location
	multiline bool // a quoted cell may hold line breaks
	columns   []column
	// realign repairs a line that has too many cells because the gateway does not quote commas.
	realign func(*cursor)
}

// A field is an index into a layout's columns.
type field int

type column struct {
	name     string
	alias    string
	kind     kind
	required bool
}

// kind marks the columns whose cells show how the file writes numbers and dates.
type kind int

const (
	textKind kind = iota
	amountKind
	timeKind
)

var beijing = time.FixedZone("UTC+8", 8*60*60)

// fold reduces a name or keyword to its letters and digits, so that "Pay No." is "pay_no".
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

// A header is a line's cells matched against a layout.
type header struct {
	positions []int // by field; -1 for a column that is absent
	known     int
	missing   []string
	repeated  string
}

func (l *layout) match(folded []string) header {
	var h header
	for _, column := range l.columns {
		name := fold(column.name)
		if column.alias != "" && !slices.Contains(folded, name) {
			name = fold(column.alias)
		}
		position := slices.Index(folded, name)
		h.positions = append(h.positions, position)
		if position >= 0 {
			h.known++
			if slices.Contains(folded[position+1:], name) {
				h.repeated = column.name
			}
		} else if column.required {
			h.missing = append(h.missing, column.name)
		}
	}
	return h
}

func foldAll(cells []string) []string {
	folded := make([]string, len(cells))
	for i, cell := range cells {
		folded[i] = fold(cell)
	}
	return folded
}

// noHeader refuses a part that lacks the layout's header, and says how near it came.
type noHeader struct {
	refusal *errs.Error
	known   int
}

func (e *noHeader) Error() string { return e.refusal.Error() }
func (e *noHeader) Unwrap() error { return e.refusal }

// findHeader passes over titles, "sep=" lines and the like. The delimiter is whichever one splits
// a line into the layout's column names.
func (c *cursor) findHeader() error {
	miss := &noHeader{refusal: errs.Invalid("this is not %s: none of its first %d lines has the columns %s (read as %s unless it has a byte-order mark)",
		c.layout.title, maxTitleLines, strings.Join(c.layout.match(nil).missing, ", "), c.layout.charset)}
	for range maxTitleLines {
		line, err := c.source.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		for _, delimiter := range []byte(",;\t|") {
			cells, err := c.source.split(delimiter, false)
			if err != nil {
				return err
			}
			folded := foldAll(cells)
			h := c.layout.match(folded)
			if len(h.missing) == 0 {
				if h.repeated != "" {
					return errs.Invalid("line %d: two columns are named %s", line, h.repeated)
				}
				c.line, c.delimiter, c.positions, c.names = line, delimiter, h.positions, slices.Clone(cells)
				return nil
			}
			for _, other := range layouts {
				if len(other.match(folded).missing) == 0 {
					return &noHeader{errs.Invalid("line %d: this is the header of %s, not of %s", line, other.title, c.layout.title), maxColumns}
				}
			}
			if h.known > max(miss.known, 1) {
				miss = &noHeader{errs.Invalid("line %d: the header lacks %s, which %s must have", line, strings.Join(h.missing, ", "), c.layout.title), h.known}
			}
		}
	}
	return miss
}
