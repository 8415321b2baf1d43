package statement

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"orderd/internal/errs"
)

// A cursor walks the lines below a header. It keeps its first error and then stops, so that a
// format can read a whole row without checking each cell.
type cursor struct {
	part      part
	layout    *layout
	source    source
	sheet     *sheetSource // nil for text
	delimiter byte
	names     []string // the header's cells
	named     int      // how many of them there are, up to the last that is not empty
	positions []int

	line  int
	cells []string
	err   error
}

func openCursor(part part, layout *layout) (*cursor, error) {
	source, err := part()
	if err != nil {
		return nil, err
	}
	c := &cursor{part: part, layout: layout, source: source}
	c.sheet, _ = source.(*sheetSource)
	if err := c.findHeader(); err != nil {
		source.close()
		return nil, err
	}
	for i, name := range c.names {
		if filled(name) {
			c.named = i + 1
		}
	}
	return c, nil
}

// next moves to the next line that is neither empty nor the header again.
func (c *cursor) next() bool {
	for c.err == nil {
		line, err := c.source.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if c.err = err; err != nil {
			break
		}
		c.line = line
		c.cells, c.err = c.source.split(c.delimiter, c.layout.multiline)
		if slices.ContainsFunc(c.cells, filled) && !slices.EqualFunc(c.cells, c.names, sameCell) {
			if c.layout.realign != nil && len(c.cells) > c.named {
				c.layout.realign(c)
			}
			return true
		}
	}
	return false
}

func (c *cursor) has(f field) bool { return c.positions[f] >= 0 }

// text returns a cell without its wrapping, or "" if there is no such cell.
func (c *cursor) text(f field) string {
	if position := c.positions[f]; position >= 0 && position < len(c.cells) {
		return clean(c.cells[position])
	}
	return ""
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

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// checkWidth refuses a line whose cells cannot be under their headings. A worksheet's always are.
func (c *cursor) checkWidth() {
	switch cells := len(c.cells); {
	case c.sheet != nil:
	case cells <= slices.Max(c.positions):
		c.refuse("%d cells where the header has %d; the file is cut short or damaged", cells, c.named)
	case cells > len(c.names) && slices.ContainsFunc(c.cells[c.named:], filled):
		c.refuse("%d cells where the header has %d; a value that contains %q needs quotes", cells, c.named, c.delimiter)
	}
}

func (c *cursor) refuse(format string, args ...any) {
	if c.err == nil {
		c.err = errs.Invalid("line %d: "+format, append([]any{c.line}, args...)...)
	}
}

// refuseCell names a cell and its value, followed by the cause.
func (c *cursor) refuseCell(f field, cause string) {
	if name, value := c.layout.columns[f].name, c.text(f); value == "" {
		c.refuse("%s is empty", name)
	} else {
		c.refuse("%s %.60q %s", name, value, cause)
	}
}

// sameCell overlooks wrapping, such as the BOM of a second file that was joined to the first.
func sameCell(a, b string) bool { return clean(a) == clean(b) }
