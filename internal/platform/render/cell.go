package render

import "regexp"

var (
	// Where lists are separated by semicolons, Excel starts a cell after one, or on a new line.
	formulaStart = regexp.MustCompile(`(^|[;\r\n])([\s"]*[=+\-@＝＋－＠])|^([\t\r])`)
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
	return formulaStart.ReplaceAllString(text, "$1'$2$3")
}
