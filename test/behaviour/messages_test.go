package behaviour

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

var programmersWords = regexp.MustCompile(`(?i)strconv|pars(e|ing) ?(int|time|bool)|marshal|binding|\bu?int(32|64)\b|float64|\bstruct\b|` +
	`\bnil\b|\bEOF\b|\b(api|time|json|url)\.[A-Z]|(?-i:json(text)?:)|map\[|%!|\bgo (type|value)|gorm|sql|invalid format for|expected one value`)

func TestNoRouteAnswersWrongInputInAProgrammersWords(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("x", 1)
	d.Create(Object{"order_no": "x"})
	wrongTexts := []string{"abc", "-1", "1.5", "99999999999999999999", "2026-13-45", "%25", "%FF", "%20"}
	wrongValues := []any{"abc", 1.5, -1, 1e30, true, []any{1}, Object{"a": 1}}

	for template, item := range Spec().Paths.Map() {
		for method, operation := range item.Operations() {
			path := pathParameter.ReplaceAllString(template, "x")
			// send returns the detail of a refusal.
			send := func(address string, body any, header ...string) string {
				reply := d.Do(method, address, body, append([]string{KeyHeader, rand.Text()}, header...)...)
				if !strings.Contains(reply.Header.Get("Content-Type"), "problem") {
					return ""
				}
				detail := Decode[api.Problem](reply).Detail
				assert.NotEqual(t, 500, reply.Status, "%s %s %v %v", method, address, body, header)
				assert.NotRegexp(t, programmersWords, detail, "%s %s %v %v", method, address, body, header)
				return detail
			}
			send(path+"?a=%zz", nil)
			for _, ref := range slices.Concat(item.Parameters, operation.Parameters) {
				name := ref.Value.Name
				for _, text := range wrongTexts {
					switch ref.Value.In {
					case "query":
						send(path+"?"+name+"="+text, nil)
					case "path":
						send(pathParameter.ReplaceAllString(strings.Replace(template, "{"+name+"}", text, 1), "x"), nil)
					default:
						send(path, nil, name, strings.ReplaceAll(text, "%20", ""))
					}
				}
				if ref.Value.In == "query" {
					assert.Contains(t, send(path+"?"+name+"=1&"+name+"=2", nil), name+" was sent 2 times")
				}
			}
			if operation.RequestBody == nil {
				continue
			}
			for _, body := range []string{`{`, `[]`, `"a"`, `a=1`, `{"a":1,}`, "{\"a\":\"\xff\"}"} {
				send(path, body)
			}
			if content := operation.RequestBody.Value.Content.Get("application/json"); content != nil {
				for field := range content.Schema.Value.Properties {
					for _, value := range wrongValues {
						send(path, Object{field: value})
					}
				}
			}
		}
	}
	require.Contains(t, d.Get("/api/orders?limit=ten").Refused(errs.InvalidRequest), "limit must be a whole number")
}
