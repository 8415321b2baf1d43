package search

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/valid"
)

// withText is an order that has the same text in every field that a person fills in.
func withText(text string) document {
	doc := document{OrderNo: "ord_06HB3V5ZK7Q2M9XW4T8RCE1NA0", Email: text, Currency: "USD", Amount: 2500, TrackingNos: []string{text}}
	doc.References = []string{text}
	doc.CreatedAt, _ = ident.Time(order.NumberPrefix, doc.OrderNo)
	doc.Shipping.Name = text
	doc.Shipping.Phone = text
	return doc
}

// proposes reports whether the index would name the order for these criteria.
func proposes(c criteria, doc document) bool {
	unmet := func(n need) bool {
		return !slices.ContainsFunc(doc.terms(everything), func(term string) bool {
			return slices.ContainsFunc(n.spans, func(s span) bool { return s.from <= term && term < s.to })
		})
	}
	return slices.ContainsFunc(c.plans(), func(p plan) bool { return !slices.ContainsFunc(p, unmet) })
}

func matches(c criteria, doc document) bool {
	_, ok := c.match(doc)
	return ok
}

// The index must propose every order that matches, or a search would find less than a scan does.
func FuzzIndexMissesNoMatch(f *testing.F) {
	f.Add("Mary Ann Lee", "lee m")
	f.Add("王 小明", "小明")
	f.Add("+44 (0)20 7946 0018", "020 7946")
	f.Add("Zoë@Example.com", "ZOË@example.COM")
	f.Add("", "25.00 usd")
	f.Add("pi_3Nx", "PI_3NX")
	f.Add("", "ord_06HB3V5ZK7Q2")
	f.Add(strings.Repeat("я", 40), strings.Repeat("Я", 35))
	f.Fuzz(func(t *testing.T, stored, typed string) {
		if valid.Text("stored", stored, 255) != nil {
			return
		}
		doc := withText(stored)
		for _, query := range []Query{{Text: typed}, {Email: typed}, {Text: stored}, {Email: strings.ToUpper(stored)}} {
			c, err := query.parse()
			if err != nil {
				require.Equal(t, errs.InvalidRequest, errs.CodeOf(err))
				require.True(t, !utf8.ValidString(typed) || utf8.RuneCountInString(typed) > 255, err)
				continue
			}
			if !c.blank && len(c.plans()) > 0 && matches(c, doc) {
				require.True(t, proposes(c, doc), "%+q is not found by %+q", stored, query.Text+query.Email)
			}
		}
	})
}

// A name is found by itself, in any letter case and with spaces around it.
func FuzzNameFindsItself(f *testing.F) {
	for _, name := range []string{"Mary Ann Lee", "José O’Neill", "Işık Straße", "Οδυσσεύς", "王 小明", "김 민준", "ﾔﾏﾀﾞ Ｔａｒｏ"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if valid.Text("name", name, 250) != nil || strings.ContainsAny(fold(name), "0123456789") { // It might be an amount.
			return
		}
		var doc document
		doc.Shipping.Name = name
		for _, typed := range []string{name, strings.ToUpper(name), strings.ToLower(name), " " + name + "\t"} {
			c, err := Query{Text: typed}.parse()
			require.NoError(t, err)
			if len(parseName(name)) == 0 {
				continue
			}
			require.True(t, matches(c, doc) && proposes(c, doc), "%+q is not found by %+q", name, typed)
		}
	})
}

func TestFolding(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"Łucja Søren Đặng":                           "lucja soren dang",
		"Æsa Œil Þóra Guðrún Ħal":                    "aesa oeil thora gudrun hal",
		"İpek Işık STRAẞE":                           "ipek isik strasse",
		"Οδυσσεύς Фёдор":                             "οδυσσευσ федор",
		"مُحَمَّـد أحمد علی":                         "محمد احمد علي",
		"שָׂרָה":                                     "שרה",
		"कुमार":                                      "कुमार",
		"ﾔﾏﾀﾞ ヤマダ やまだ 김민준":                           "やまた やまた やまた 김민준",
		"٠١٢ ۳۴۵ ६७ ๘ ９ 𝟗":                           "012 345 67 8 9 9",
		"\u202A555\u2011\u00AD01\uFE0F\u00A0\u3000x": "555-01 x",
	} {
		require.Equal(t, want, fold(text))
	}
}
