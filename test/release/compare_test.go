package release

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"orderd/test/release/changelog"
)

// lost lists what a decoded JSON answer had in a release, and has no longer. New fields are no loss.
func lost(path string, released, today any) (losses []changelog.Break) {
	switch released := released.(type) {
	case map[string]any:
		object, _ := today.(map[string]any)
		for name, value := range released {
			now, found := object[name]
			if !found {
				losses = append(losses, loss(path+"."+name, "is gone")...)
				continue
			}
			losses = append(losses, lost(path+"."+name, value, now)...)
		}
		return losses
	case []any:
		list, isList := today.([]any)
		if !isList {
			return loss(path, "is no longer a list")
		}
		return lostFromList(path, released, list)
	default:
		// A cursor's spelling is free. That the released ones still work is checked by using them.
		if strings.HasSuffix(path, ".next_cursor") && released != nil && today != nil {
			return nil
		}
		if released != today {
			return loss(path, fmt.Sprintf("was %v and is %v", released, today))
		}
		return nil
	}
}

// loss is named by the last field of its path.
func loss(path, what string) []changelog.Break {
	field, _, _ := strings.Cut(path[strings.LastIndex(path, ".")+1:], "[")
	return []changelog.Break{{What: path + " " + what, Names: []string{field}}}
}

func lostFromList(path string, released, today []any) (losses []changelog.Break) {
	if strings.HasSuffix(path, ".actions") { // a case may offer more than it did
		today = slices.DeleteFunc(slices.Clone(today), func(action any) bool { return !slices.Contains(released, action) })
	}
	if len(today) != len(released) {
		return loss(path, fmt.Sprintf("had %d rows and has %d", len(released), len(today)))
	}
	for i := range released {
		losses = append(losses, lost(fmt.Sprintf("%s[%d]", path, i), released[i], today[i])...)
	}
	return losses
}

func TestTheComparisonTellsLossesFromAdditions(t *testing.T) {
	t.Parallel()
	const released = `{"data": [{"amount": 5, "paid_at": null, "actions": ["retry"]}, {}], "next_cursor": "a"}`
	for _, p := range []plant{
		{"another value", `5`, `6`, ".data[0].amount was 5 and is 6"},
		{"another type", `5`, `"5"`, ".data[0].amount was"},
		{"a null left out", `"paid_at": null,`, ``, ".data[0].paid_at is gone"},
		{"a lost row", `, {}`, ``, ".data had 2 rows and has 1"},
		{"a lost action", `"retry"`, `"abandon"`, ".actions had 1 rows"},
		{"a lost page", `"a"`, `null`, ".next_cursor was a"},

		{"a new field", `{}`, `{"line": 1}`, ""},
		{"a new action", `"retry"`, `"abandon", "retry"`, ""},
		{"another cursor", `"a"`, `"b"`, ""},
	} {
		t.Run(p.name, func(t *testing.T) {
			p.check(t, lost("", decode[any](t, released), decode[any](t, p.apply(t, released))))
		})
	}
}
