package statement

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxIDSize = 255
	// A spreadsheet keeps this many digits of a number.
	spreadsheetDigits = 15
	// This many zeros where digits should be are one chance in a million.
	tellingZeros = 6

	roundedID = "was rounded by a spreadsheet and has lost digits: use the file as downloaded, or import the column as text"
)

var errorValue = regexp.MustCompile(`^(#N/A|#.*[!?]|#.*##|##)$`)

// Without a point or a plus, 12E45 may be an honest id.
var scientificID = regexp.MustCompile(`^\d(?:[.,]\d+[Ee]\+?|[Ee]\+)\d+$`)

// longIDs watches a column for numbers that a spreadsheet rounded and then wrote out in full.
// One id may end in zeros by chance; all of them do not.
type longIDs struct {
	intact    bool
	zeros     int
	first     string
	firstLine int
}

// id reads an identifier, which may be empty.
func (t *table) id(f field) string {
	id := t.text(f)
	switch {
	case len(id) > maxIDSize:
		t.refuseCell(f, fmt.Sprintf("is longer than %d bytes", maxIDSize))
	case strings.ContainsFunc(id, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) }):
		t.refuseCell(f, "holds a control character or bytes that are not text: save the file as UTF-8")
	case strings.HasPrefix(id, "#") && errorValue.MatchString(id):
		t.refuseCell(f, "is a spreadsheet's error value")
	case strings.ContainsAny(id, ".,+") && scientificID.MatchString(id):
		// A number cell holds every digit of a short id, however the workbook spells it.
		n, _ := parseNumber(id)
		whole, fraction, _ := strings.Cut(n.withPoint, ".")
		if !t.isSheet || whole == "" || len(whole) > spreadsheetDigits || strings.Trim(fraction, "0") != "" {
			t.refuseCell(f, roundedID)
		}
		return whole
	case strings.HasSuffix(id, ".0") && isDigits(id[:len(id)-2]):
		id = id[:len(id)-2]
	}
	if long := &t.longIDs[f]; !long.intact && len(id) > spreadsheetDigits && isDigits(id) {
		long.intact = strings.Trim(id[spreadsheetDigits:], "0") != ""
		long.zeros += len(id) - spreadsheetDigits
		if long.first == "" {
			long.first, long.firstLine = id, t.line
		}
	}
	return id
}

func (t *table) checkIDsKeptTheirDigits() {
	for f, long := range t.longIDs {
		if !long.intact && long.zeros >= tellingZeros {
			t.line = long.firstLine
			t.refuse("%s %.60q %s", t.columns[f], long.first, roundedID)
		}
	}
}
