package search

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nyaruka/phonenumbers"
)

// nationalDigitsMin keeps the start of an international number from matching everyone's national one.
const nationalDigitsMin = 6

var phoneLike = regexp.MustCompile(`^[0-9 +()./-]+$`)

// phoneForms are the digits of a folded phone number, or of its start. One that has a country's code is
// also given as it is dialled at home, with and without the trunk prefix.
func phoneForms(folded string) []string {
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, folded)
	if digits == "" {
		return nil
	}
	international, dialled := strings.CutPrefix(digits, "00")
	if !dialled && !strings.Contains(folded[:strings.IndexAny(folded, "0123456789")], "+") {
		return []string{digits}
	}
	number, err := phonenumbers.Parse("+"+international, phonenumbers.UNKNOWN_REGION)
	if err != nil {
		return []string{digits}
	}
	national := phonenumbers.GetNationalSignificantNumber(number)
	if len(national) < nationalDigitsMin {
		return []string{digits, international}
	}
	country := int(number.GetCountryCode())
	trunk := phonenumbers.GetNddPrefixForRegion(phonenumbers.GetRegionCodeForCountryCode(country), true)
	forms := []string{digits, strconv.Itoa(country) + national, national, trunk + national}
	slices.Sort(forms)
	return slices.Compact(forms)
}
