package statement

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"orderd/internal/platform/errs"
)

// A header is a line's cells matched against a layout.
type header struct {
	part
	dialect          // The lines below it are written so.
	names   []string // These are the cells as written.
	folded  []string // These are the same cells folded, up to the last that is not empty.

	positions [fieldCount]int    // -1 for a column that is absent
	columns   [fieldCount]string // Messages use the layout's name for each.
	known     int                // It has this many of the layout's columns.
	missing   []string           // It lacks these required ones.
	repeated  string
	otherFile string // This is what the file is instead, if that is known.
}

// fold reduces a name or keyword to its letters and digits, so that "Pay No." is "pay_no".
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

func foldAll(cells []string) []string {
	folded := make([]string, len(cells))
	for i, cell := range cells {
		folded[i] = fold(cell)
	}
	return folded
}

func (l *layout) match(cells []string) header {
	h := header{names: slices.Clone(cells)}
	for len(cells) > 0 && !filled(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	h.folded = foldAll(cells)
	for f := range fieldCount {
		h.positions[f] = -1
		names := slices.Concat(l.required[f], l.optional[f])
		found := slices.IndexFunc(names, func(name string) bool { return slices.Contains(h.folded, fold(name)) })
		switch {
		case found >= 0:
			name := names[found]
			h.columns[f] = name
			h.positions[f] = slices.Index(h.folded, fold(name))
			h.known++
			if slices.Contains(h.folded[h.positions[f]+1:], fold(name)) {
				h.repeated = name
			}
		case l.required[f] != nil:
			h.missing = append(h.missing, names[0])
		case l.optional[f] != nil:
			h.columns[f] = names[0]
		}
	}
	for column, title := range l.notFor {
		if slices.Contains(h.folded, column) {
			h.otherFile = title
		}
	}
	return h
}

// findHeader finds the one part that is a statement of this layout. Going by content rather than by
// name passes over Alipay's summary file and a workbook's notes alike.
func findHeader(parts []part, l *layout) (header, error) {
	var best header
	for _, part := range parts {
		h, err := l.bestHeader(part)
		if err != nil {
			return h, err
		}
		if h.fits() && best.fits() {
			return h, errs.Invalid("more than one file or worksheet in here is a statement: keep one")
		}
		if h.beats(best) {
			best = h
		}
	}
	switch {
	case best.fits() && best.repeated != "":
		return best, errs.Invalid("line %d: two columns are named %s", best.skip, best.repeated)
	case best.fits():
		return best, nil
	case best.otherFile != "":
		return best, errs.Invalid("line %d: this is the header of %s, not of %s", best.skip, best.otherFile, l.title)
	case best.known > 1:
		return best, errs.Invalid("line %d: the header lacks %s, which %s must have", best.skip, strings.Join(best.missing, ", "), l.title)
	}
	return best, errs.Invalid("this is not %s: none of its first %d lines has the columns %s (if it is one, save it as UTF-8)",
		l.title, maxTitleLines, strings.Join(l.match(nil).missing, ", "))
}

// bestHeader returns the line that comes nearest to the layout, passing over titles, "sep=" lines and
// the like. The delimiter is whichever one splits that line into the layout's column names.
func (l *layout) bestHeader(p part) (header, error) {
	var best header
	for _, delimiter := range []string{",", ";", "\t", "|"} {
		err := p.scan(dialect{delimiter: delimiter}, func(r record) bool {
			h := l.match(r.cells)
			h.part = p
			h.dialect = dialect{skip: r.line, delimiter: delimiter, multiline: l.realign == nil}
			for _, other := range layouts {
				if !h.fits() && other.match(r.cells).fits() {
					h.otherFile = other.title
				}
			}
			if h.beats(best) {
				best = h
			}
			return !best.fits() && r.line < maxTitleLines
		})
		if err != nil {
			return best, err
		}
		if best.fits() || p.isSheet {
			break
		}
	}
	return best, nil
}

func (h header) fits() bool { return h.known > 0 && len(h.missing) == 0 && h.otherFile == "" }

// beats prefers a header that fits, and after it the one that best explains why none does.
func (h header) beats(other header) bool {
	switch {
	case h.fits() || other.fits():
		return !other.fits()
	case h.otherFile != "" || other.otherFile != "":
		return other.otherFile == ""
	}
	return h.known > other.known
}
