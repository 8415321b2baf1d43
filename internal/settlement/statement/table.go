package statement

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"

	"orderd/internal/platform/errs"
)

// A table walks the lines below a header. Like a bufio.Scanner it keeps its first error and then
// stops, so that a whole row can be read without a check after each cell.
type table struct {
	layout  *layout
	options Options
	input   *input
	header

	record                    // This is the current line.
	amounts [fieldCount]int64 // This is that line's money.
	err     error

	// The rest is what the lines so far have shown.
	sums       map[group]*sum
	totalsRows []record
	numbers    numberStyle
	lastDate   readings // It is read in each order that is still possible.
	longIDs    [fieldCount]longIDs
	lastColumn lastColumn
	releases   map[string]record // These are all of the file's, by their charges.
}

// lines is an iterator. It makes each line the current one in turn, except those that are empty or the header again.
func (t *table) lines(yield func() bool) {
	sameText := func(a, b string) bool { return clean(a) == clean(b) }
	err := t.scan(t.dialect, func(r record) bool {
		t.record = r
		if !slices.ContainsFunc(r.cells, filled) || slices.EqualFunc(r.cells, t.names, sameText) {
			return true
		}
		if t.layout.realign != nil {
			t.layout.realign(t)
		}
		return yield() && t.err == nil
	})
	t.err = cmp.Or(t.err, err)
}

// linesAhead yields a table at every line, from the top. Reading the file twice lets a later line
// decide how an earlier one is read without holding rows in memory. Errors are left to the main pass.
func (t *table) linesAhead(yield func(*table) bool) {
	t.input.counting = false
	defer func() { t.input.counting = true }()
	ahead := &table{layout: t.layout, header: t.header}
	for range ahead.lines {
		if !yield(ahead) {
			return
		}
	}
}

// lookAhead yields some fields of each of those lines.
func (t *table) lookAhead(fields ...field) iter.Seq[string] {
	return func(yield func(string) bool) {
		for ahead := range t.linesAhead {
			for _, f := range fields {
				if !yield(ahead.text(f)) {
					return
				}
			}
		}
	}
}

func (t *table) has(f field) bool { return t.positions[f] >= 0 }

func (t *table) text(f field) string { return t.cell(t.positions[f]) }

// cell returns a cell without its wrapping, or "" if the line has no such cell.
func (t *table) cell(position int) string {
	if position < 0 || position >= len(t.cells) {
		return ""
	}
	return clean(t.cells[position])
}

// clean removes spaces, and the marks that keep a spreadsheet from reading an id as a number.
func clean(cell string) string {
	cell = strings.TrimPrefix(strings.TrimFunc(cell, isPadding), "`")
	if len(cell) >= 3 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		cell = cell[2 : len(cell)-1]
	} else if strings.HasPrefix(cell, "'") && isDigits(cell[1:]) {
		cell = cell[1:]
	}
	return strings.TrimFunc(cell, isPadding)
}

func isPadding(r rune) bool {
	return r <= ' ' || r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r))
}

func filled(cell string) bool { return clean(cell) != "" }

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isDigits(text string) bool { return text != "" && strings.TrimLeftFunc(text, isDigit) == "" }

// checkWidth refuses a line whose cells cannot be under their headings. A worksheet's always are.
func (t *table) checkWidth() {
	cells, columns := len(t.cells), len(t.folded)
	switch {
	case t.isSheet:
	case cells <= slices.Max(t.positions[:]):
		t.refuse("%d cells where the header has %d; the file is cut short or damaged", cells, columns)
	case cells > len(t.names) && slices.ContainsFunc(t.cells[columns:], filled):
		t.refuse("%d cells where the header has %d; a value that contains %q needs quotes", cells, columns, t.delimiter)
	}
}

func (t *table) refuse(format string, args ...any) {
	if t.err == nil {
		t.err = errs.Invalid("line %d: "+format, append([]any{t.line}, args...)...)
	}
}

// refuseCell names a cell and its value, followed by the cause.
func (t *table) refuseCell(f field, cause string) {
	if t.text(f) == "" {
		t.refuse("%s is empty", t.columns[f])
		return
	}
	t.refuse("%s %.60q %s", t.columns[f], t.text(f), cause)
}
