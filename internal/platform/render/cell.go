package render

import "regexp"

var (
	// Where lists are separated by semicolons, Excel starts a cell after one, or on a new line.
	// The blanks exclude line breaks, so that the apostrophe goes on the formula's own line.
	formulaStart = regexp.MustCompile(`(^|[;\r\n])([ \t\f"]*[=+\-@＝＋－＠])`)
	controlStart = regexp.MustCompile(`^[\t\r\n]`)
	numberLike   = regexp.MustCompile(`^[0-9][0-9Ee.,:/+\- ]*$`)
	// Excel shows a whole number of up to 11 digits as it is.
	plainNumber = regexp.MustCompile(`^[1-9][0-9]{0,10}$`)
)

// TextCell keeps a spreadsheet from running text as a formula, by an apostrophe before it, and from
// rounding it as a number or reading it as a date, by a tab after it.
func TextCell(text string) string {
	if numberLike.MatchString(text) && !plainNumber.MatchString(text) {
		return text + "\t"
	}
	text = formulaStart.ReplaceAllString(text, "$1'$2")
	if controlStart.MatchString(text) {
		return "'" + text
	}
	return text
}
