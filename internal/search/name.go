package search

import (
	"strings"
	"unicode"
)

// namePartsMax keeps a very long name from filling the index.
const namePartsMax = 32

// name is a folded name, cut at each place from which people might type it.
type name []namePart

type namePart struct {
	text        string
	spaceBefore bool
}

// parseName cuts at spaces and punctuation, and around each character of a script that has no spaces.
func parseName(text string) (n name) {
	for word := range strings.FieldsSeq(fold(text)) {
		spaceBefore := true
		start := 0
		cut := func(end, next int) {
			if start < end {
				n = append(n, namePart{word[start:end], spaceBefore})
				spaceBefore = false
			}
			start = next
		}
		for i, r := range word {
			after := i + len(string(r))
			switch {
			case !inWord(r):
				cut(i, after)
			case unspaced(r):
				cut(i, i)
				cut(after, after)
			}
		}
		cut(len(word), len(word))
	}
	return n
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// terms has the name from each part to its end: "Ines Vale-Marsh" is marsh, valemarsh and inesvalemarsh.
func (n name) terms() (terms []string) {
	var rest string
	for i := len(n) - 1; i >= 0; i-- {
		rest = n[i].text + rest
		if i < namePartsMax {
			terms = append(terms, rest)
		}
	}
	return terms
}

// has reports whether some part of the name starts with squeezed text.
func (n name) has(text string) bool {
	for i := range min(len(n), namePartsMax) {
		if n[i:].startsWith(text) {
			return true
		}
	}
	return false
}

// startsWith lets text run on over a space only to the end of a part. So "vanderberg" finds van der Berg,
// but "adam" does not find Ada Miller.
func (n name) startsWith(text string) bool {
	crossedSpace := false
	for i, part := range n {
		crossedSpace = crossedSpace || i > 0 && part.spaceBefore
		if part.text == text || !crossedSpace && strings.HasPrefix(part.text, text) {
			return true
		}
		rest, goesOn := strings.CutPrefix(text, part.text)
		if !goesOn {
			return false
		}
		text = rest
	}
	return false
}
