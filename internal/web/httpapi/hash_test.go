package httpapi

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"orderd/api"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

func requestWith(body string) echo.Context {
	return echo.New().NewContext(httptest.NewRequest(http.MethodPost, "/api/orders", strings.NewReader(body)), httptest.NewRecorder())
}

// spell writes a value as JSON with its keys in any order and any spacing.
func spell(t *rapid.T, value any) string {
	space := rapid.SampledFrom([]string{"", " ", "\n\t"}).Draw(t, "space")
	object, isObject := value.(map[string]any)
	if !isObject {
		text, _ := json.Marshal(value)
		return space + string(text)
	}
	var members []string
	for _, key := range []string{"customer_id", "tax_amount", "metadata", "a", "b"} {
		if member, ok := object[key]; ok {
			members = append(members, spell(t, key)+space+":"+spell(t, member))
		}
	}
	return "{" + strings.Join(rapid.Permutation(members).Draw(t, "order"), ",") + space + "}"
}

func TestTwoRequestsHaveOneHashExactlyWhenTheyMeanTheSame(t *testing.T) {
	text := rapid.SampledFrom([]string{"x", "X", "x ", `","`})
	body := rapid.Custom(func(t *rapid.T) map[string]any {
		return map[string]any{
			"customer_id": text.Draw(t, "customer"), "tax_amount": rapid.IntRange(0, 1).Draw(t, "tax"),
			"metadata": map[string]any{"a": text.Draw(t, "a"), "b": text.Draw(t, "b")},
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		hash := func(value map[string]any) string {
			c := requestWith(spell(t, value))
			decoded, err := decode[api.NewOrder](c)
			require.NoError(t, err)
			return hashOf(c, decoded)
		}
		one, other := body.Draw(t, "one"), body.Draw(t, "other")
		require.Equal(t, hash(one), hash(one))
		require.Equal(t, reflect.DeepEqual(one, other), hash(one) == hash(other))
	})
}

// Stored keys hold this hash. If it changes, a retry that spans an upgrade is refused as another request.
func TestTheHashIsTheSameInEveryRelease(t *testing.T) {
	c := requestWith(`{"customer_id": "c-7", "currency": "CNY", "items": [{"name": "乌龙 <&>", "unit_amount": 1250, "quantity": 2}]}`)
	decoded, err := decode[api.NewOrder](c)
	require.NoError(t, err)
	require.Equal(t, "SJAE6PJGJ1X1TV047NA9JHYTAW", hashOf(c, decoded))
}

func TestARefundOrCancelWithoutNewFieldsKeepsItsHash(t *testing.T) {
	c := requestWith("")
	require.Equal(t, hashOf(c, nothing{}), hashOf(c, api.Cancellation{}))
	require.Equal(t, hashOf(c, json.RawMessage(`{"offline":false}`)), hashOf(c, api.NewRefund{}))
}

func TestAnEditWithoutAnEmailKeepsItsHash(t *testing.T) {
	c := requestWith("")
	require.Equal(t, hashOf(c, nothing{}), hashOf(c, api.OrderEdit{}))
	require.NotEqual(t, hashOf(c, nothing{}), hashOf(c, api.OrderEdit{Email: new("")}))
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"items": [{"quantity": 1}], "metadata": {"a": null}}`)
	f.Fuzz(func(t *testing.T, body string) {
		_, err := decode[api.NewOrder](requestWith(body))
		require.Contains(t, []errs.Code{"", errs.InvalidRequest, errs.TooLarge}, errs.CodeOf(err))
	})
}
