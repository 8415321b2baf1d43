package search

import (
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// fold removes the differences that people do not type: letter case, accents, forms of one letter or
// digit, invisible marks and runs of spaces.
func fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		var plain strings.Builder
		for _, r := range norm.NFKD.String(cases.Fold().String(norm.NFKD.String(text))) {
			plain.WriteString(plainForm(r))
		}
		text = norm.NFC.String(plain.String())
	}
	return strings.Join(strings.Fields(strings.ToLower(text)), " ")
}

func plainForm(r rune) string {
	if plain, listed := plainForms()[r]; listed {
		return plain
	}
	switch {
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return "" // Phones put invisible direction marks around a number that is copied.
	case unicode.Is(unicode.Pd, r):
		return "-"
	case unicode.IsDigit(r):
		return string('0' + digitValue(r))
	case r >= 'ァ' && r <= 'ヶ':
		return string(r - 'ァ' + 'ぁ') // Katakana and hiragana spell the same sounds.
	default:
		return string(r)
	}
}

// digitValue relies on Unicode keeping each script's digits in one run from 0 to 9.
func digitValue(digit rune) rune {
	first := digit
	for unicode.IsDigit(first - 1) {
		first--
	}
	return (digit - first) % 10
}

// plainForms has what Unicode's collation sorts as nothing, such as accents and Arabic vowel marks, and
// what it sorts as plain Latin letters, such as ł, ø and æ.
var plainForms = sync.OnceValue(func() map[rune]string {
	// Collation keeps these apart, but people type one for the other.
	forms := map[rune]string{
		'ı': "i", 'þ': "th", 'ŋ': "n", 'ə': "e", 'ŧ': "t", 'æ': "ae",
		'’': "'", 'ʼ': "'", 'ʻ': "'", '−': "-", '、': ",", '،': ",", '٫': ".",
		'ی': "ي", 'ى': "ي", 'ک': "ك", 'ة': "ه", 'ـ': "",
	}
	collator := collate.New(language.Und, collate.Loose)
	key := func(text string) string { return string(collator.KeyFromString(new(collate.Buffer), text)) }
	plainByKey := map[string]string{key(""): ""}
	for first := 'a'; first <= 'z'; first++ {
		plainByKey[key(string(first))] = string(first)
		for second := 'a'; second <= 'z'; second++ {
			pair := string([]rune{first, second})
			plainByKey[key(pair)] = pair
		}
	}
	for r := rune(unicode.MaxASCII + 1); r <= 0xFFFF; r++ {
		if !unicode.In(r, unicode.Latin, unicode.Mn) {
			continue
		}
		if plain, found := plainByKey[key(string(r))]; found {
			forms[r] = plain
		}
	}
	return forms
})

// squeeze takes the punctuation and spaces out of folded text.
func squeeze(folded string) string {
	return strings.Map(func(r rune) rune {
		if !inWord(r) {
			return -1
		}
		return r
	}, folded)
}

// inWord includes % and _, so that whoever takes them for wildcards does not get a stranger's order.
func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '%' || r == '_'
}
