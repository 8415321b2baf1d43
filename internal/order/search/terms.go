package search

import (
	"encoding/binary"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"orderd/internal/order"
)

const (
	termBytesMax = 64
	// nameTermsMax keeps a very long name from filling the index.
	nameTermsMax = 32
	// So much of a number that orderd chose tells its time to 32 ms. Orders made in a rush share that term.
	timedNumberBytes = len(order.NumberPrefix) + 9
	// nationalDigitsMin keeps the start of an international number from matching everyone's national one.
	nationalDigitsMin = 6
)

// clip is a term as the index holds it.
func clip(term string) string { return term[:min(len(term), termBytesMax)] }

// fold removes the differences that a person does not type: letter case, accents, full-width forms and
// runs of spaces.
func fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		text = cases.Fold().String(norm.NFKD.String(text))
		text = norm.NFC.String(strings.Map(plainer, text))
	}
	return strings.Join(strings.Fields(strings.ToLower(text)), " ")
}

func plainer(r rune) rune {
	switch {
	case r >= '\u0300' && r <= '\u036F': // These are the accents, which NFKD has parted from their letters.
		return -1
	case unicode.Is(unicode.Cf, r): // Phones put invisible direction marks around a number that is copied.
		return -1
	case r == '’':
		return '\''
	case r == 'ı': // Turkish writes its capital as I.
		return 'i'
	default:
		return r
	}
}

// unspaced reports whether a character is of a script that puts no spaces between the parts of a name.
func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// joinUnspaced makes "王 小明" and "王小明" the same name.
func joinUnspaced(folded string) string {
	var joined strings.Builder
	var last rune
	for i, r := range folded {
		if r == ' ' && unspaced(last) {
			if next, _ := utf8.DecodeRuneInString(folded[i+1:]); unspaced(next) {
				continue
			}
		}
		joined.WriteRune(r)
		last = r
	}
	return joined.String()
}

// nameTerms has a name once from each place where a word of it starts, which in Chinese is any character.
// After a space the name wraps around, so "mary ann lee" is also "ann lee mary" and "lee mary ann". Several
// words are then found by one prefix, with the surname first or last.
func nameTerms(name string) (terms []string) {
	name = joinUnspaced(fold(name))
	var last rune
	for i, r := range name {
		switch {
		case len(terms) == nameTermsMax:
			return terms
		case i == 0:
			terms = append(terms, name)
		case last == ' ':
			terms = append(terms, name[i:]+" "+name[:i-1])
		case unspaced(r), inWord(r) && (unspaced(last) || !inWord(last)):
			terms = append(terms, name[i:])
		}
		last = r
	}
	return terms
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

var (
	phoneLike = regexp.MustCompile(`^[0-9 +()./\p{Pd}]+$`)
	// A country's calling code has one digit in zones 1 and 7, two in the cases listed, and otherwise three.
	callingCode = regexp.MustCompile(`^(1|7|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|...)`)
)

// splitPhone returns a phone number's digits and, if it starts with a country's code, those that follow that.
func splitPhone(folded string) (digits, national string) {
	digits = strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, folded)
	international, dialled := strings.CutPrefix(digits, "00")
	if !dialled && !strings.HasPrefix(strings.TrimLeft(folded, "( "), "+") {
		return digits, ""
	}
	national = international[len(callingCode.FindString(international)):]
	return digits, strings.TrimPrefix(national, "0")
}

// phoneTerms has an international number also as it is dialled at home, with and without a leading 0.
func phoneTerms(phone string) []string {
	digits, national := splitPhone(fold(phone))
	switch {
	case digits == "":
		return nil
	case national == "":
		return []string{digits}
	default:
		return []string{digits, national, "0" + national}
	}
}

// typedPhones are the ways to read a search as the start of a phone number. Text with letters has none.
func typedPhones(folded string) []string {
	if !phoneLike.MatchString(folded) {
		return nil
	}
	terms := phoneTerms(folded)
	if len(terms) > 1 && len(terms[1]) < nationalDigitsMin {
		return terms[:1]
	}
	return terms
}

// amountTerm sorts as amounts do. It starts with a byte that no text does.
func amountTerm(currency string, amount int64) string {
	return string(binary.BigEndian.AppendUint64([]byte("\xFE"+currency), uint64(amount)))
}
