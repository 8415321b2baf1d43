package clients_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
)

const webhookSecret = "whsec_YSBzZWNyZXQgb2YgdGhpcnR5LXR3byBjaGFyYWN0ZXJz"

var oolong = api.NewOrder{
	CustomerID: "c-7",
	Currency:   "USD",
	Items:      []api.NewItem{{Name: "Oolong", UnitAmount: new(int64(1250)), Quantity: 2}},
}

func connect(t *testing.T, baseURL string, tries uint) *api.ClientWithResponses {
	orderd, err := api.Connect(api.Config{BaseURL: baseURL, Bearer: apptest.AdminKey + "\n", Tries: tries})
	require.NoError(t, err)
	return orderd
}

func failureOf(t *testing.T, err error) *api.Error {
	t.Helper()
	failure, ok := errors.AsType[*api.Error](err)
	require.True(t, ok, "%v", err)
	return failure
}

func collect[Item any](t *testing.T, items iter.Seq2[Item, error]) (all []Item) {
	for item, err := range items {
		require.NoError(t, err)
		all = append(all, item)
	}
	return all
}

func TestGoKeysAWriteThatHasNoKeyParameter(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	proxy := startLossyProxy(t, d)
	// This body can be read only once, and every try must still have it.
	body := iotest.OneByteReader(strings.NewReader(`{"gateway": "custom"}`))
	orderd := connect(t, proxy.URL, 0)
	attempt, err := api.Created(orderd.StartAttemptWithBodyWithResponse(t.Context(), d.Create().OrderNo, "application/json", body))
	require.NoError(t, err)
	assert.Equal(t, api.AttemptStatusPending, attempt.Status)
	proxy.assertTries(t, 4)
}

func TestGoGivesUpWithAKeyThatFinishesTheCallLater(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	_, err := connect(t, startLossyProxy(t, d).URL, 1).CreateOrderWithResponse(t.Context(), &api.CreateOrderParams{}, oolong)
	failure := failureOf(t, err)
	require.True(t, failure.Retryable)

	orderd := connect(t, d.App().URL(), 0)
	_, err = orderd.CreateOrderWithResponse(t.Context(), nil, oolong, api.WithKey(failure.IdempotencyKey))
	require.NoError(t, err)
	_, err = orderd.CreateOrderWithResponse(t.Context(), &api.CreateOrderParams{IdempotencyKey: failure.IdempotencyKey}, oolong)
	require.NoError(t, err)
	assert.Equal(t, 1, d.Count("orders"))
}

func TestGoPagesThroughListsAndTheFeed(t *testing.T) {
	t.Parallel()
	d, ctx := apptest.Start(t), t.Context()
	orderd := connect(t, d.App().URL(), 0)
	for range 5 {
		_, err := orderd.CreateOrderWithResponse(ctx, nil, oolong)
		require.NoError(t, err)
	}
	other := d.Create(apptest.Object{"customer_id": "c-8"})
	orders := api.All(ctx, orderd.ListOrdersWithResponse, &api.ListOrdersParams{CustomerID: new("c-7"), Limit: new(2)})
	assert.Equal(t, apptest.List[api.Order](d.Client, "/api/orders?customer_id=c-7"), collect(t, orders))
	assert.Len(t, collect(t, orders), 5)

	for range 2 {
		_, err := orderd.AddNoteWithResponse(ctx, other.OrderNo, nil, api.NewNote{Text: "Gift wrap"})
		require.NoError(t, err)
	}
	assert.Len(t, collect(t, api.AllOf(ctx, orderd.ListNotesWithResponse, other.OrderNo, &api.ListNotesParams{Limit: new(1)})), 2)
	var codes []api.ProblemCode
	for _, err := range api.AllOf(ctx, orderd.ListNotesWithResponse, "none", nil) {
		codes = append(codes, api.CodeOf(err))
	}
	assert.Equal(t, []api.ProblemCode{api.ProblemCodeNotFound}, codes)

	d.Await("the feed has every order", func() bool { return len(apptest.List[api.Event](d.Client, "/api/events")) == 6 })
	pages := collect(t, api.Feed(ctx, orderd, api.ListEventsParams{Limit: new(4)}))
	require.Len(t, pages, 2)
	assert.Empty(t, collect(t, api.Feed(ctx, orderd, api.ListEventsParams{Cursor: pages[1].NextCursor})))
	event, err := pages[1].Data[1].Typed()
	require.NoError(t, err)
	assert.Equal(t, other, event.(api.OrderCreatedEvent).Data)
}

func TestGoRetriesOnlyWhatMayChange(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status     int
		retryAfter int
		code       api.ProblemCode
		tries      int64
		retryable  bool
	}{
		{http.StatusConflict, 1, api.ProblemCodeInProgress, 2, true},
		{http.StatusTooManyRequests, 1, api.ProblemCodeRateLimited, 2, true},
		{http.StatusBadGateway, 0, "", 2, true},
		{http.StatusServiceUnavailable, 3600, "", 1, true},
		{http.StatusConflict, 0, api.ProblemCodeOutOfStock, 1, false},
		{http.StatusMovedPermanently, 0, "", 1, false},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			var tries atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				tries.Add(1)
				w.Header().Set("Retry-After", strconv.Itoa(c.retryAfter))
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(c.status)
				_, _ = fmt.Fprintf(w, `{"code": %q}`, c.code)
			}))
			defer server.Close()
			began := time.Now()
			_, err := connect(t, server.URL, 2).CreateOrderWithResponse(t.Context(), nil, oolong)
			failure := failureOf(t, err)
			assert.Equal(t, c.status, failure.Status)
			assert.Equal(t, c.code, failure.Code)
			assert.Equal(t, c.retryable, failure.Retryable)
			assert.Equal(t, c.tries, tries.Load())
			assert.GreaterOrEqual(t, time.Since(began), time.Duration(c.tries-1)*failure.RetryAfter)
		})
	}
}

func TestGoRetriesATimeoutAndStopsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var tries atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if tries.Add(1) == 2 {
			cancel()
		}
		<-r.Context().Done()
	}))
	defer server.Close()
	orderd, err := api.Connect(api.Config{BaseURL: server.URL, Timeout: 500 * time.Millisecond})
	require.NoError(t, err)
	_, err = orderd.CreateOrderWithResponse(ctx, nil, oolong)
	assert.ErrorIs(t, err, context.Canceled)
	assert.NotEmpty(t, failureOf(t, err).IdempotencyKey)
}

func TestGoStaysInDoubtWhenARetryIsUnauthorized(t *testing.T) {
	t.Parallel()
	var tries atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	orderd := connect(t, server.URL, 0)
	_, err := orderd.CreateOrderWithResponse(t.Context(), nil, oolong)
	assert.True(t, failureOf(t, err).Retryable, "the first try may have made the order")
	_, err = orderd.CreateOrderWithResponse(t.Context(), nil, oolong)
	assert.False(t, failureOf(t, err).Retryable)
}

func TestGoNamesABadBaseURL(t *testing.T) {
	t.Parallel()
	for _, baseURL := range []string{"", "localhost:8080", "127.0.0.1:8080"} {
		_, err := api.Connect(api.Config{BaseURL: baseURL})
		assert.ErrorContains(t, err, "BaseURL")
	}
}

func TestTheBareGoClientPutsAnErrorInTheFieldOfItsStatus(t *testing.T) {
	t.Parallel()
	bare, err := api.NewClientWithResponses(apptest.Start(t).App().URL())
	require.NoError(t, err)
	withKey := func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+apptest.AdminKey)
		return nil
	}
	for code, editors := range map[api.ProblemCode][]api.RequestEditorFn{
		api.ProblemCodeUnauthorized: nil,
		api.ProblemCodeNotFound:     {withKey},
	} {
		answer, err := bare.CancelOrderWithResponse(t.Context(), "none", nil, api.Cancellation{}, editors...)
		require.NoError(t, err)
		problem := cmp.Or(answer.ApplicationProblemJSON401, answer.ApplicationProblemJSON404)
		require.NotNil(t, problem)
		assert.Equal(t, code, problem.Code)
		_, err = api.OK(answer, nil)
		assert.Equal(t, code, api.CodeOf(err))
	}
}

func TestGoVerifiesWebhooks(t *testing.T) {
	t.Parallel()
	signer, err := standardwebhooks.NewWebhook(webhookSecret)
	require.NoError(t, err)
	signed := func(body []byte, at time.Time) http.Header {
		signature, err := signer.Sign("evt_1", at, body)
		require.NoError(t, err)
		return http.Header{
			"Webhook-Id":        {"evt_1"},
			"Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)},
			"Webhook-Signature": {signature},
		}
	}

	body := []byte(`{"id": "evt_1", "type": "refund.failed", "data": {"refund_no": "R-1"}}`)
	event, err := api.VerifyWebhook(webhookSecret, body, signed(body, time.Now()))
	require.NoError(t, err)
	assert.Equal(t, "R-1", event.(api.RefundFailedEvent).Data.RefundNo)

	_, err = api.VerifyWebhook(webhookSecret, append(body, ' '), signed(body, time.Now()))
	assert.ErrorIs(t, err, standardwebhooks.ErrNoMatchingSignature)
	_, err = api.VerifyWebhook(webhookSecret, body, signed(body, time.Now().Add(-10*time.Minute)))
	assert.ErrorIs(t, err, standardwebhooks.ErrMessageTooOld)
	_, err = api.VerifyWebhook("", body, signed(body, time.Now()))
	assert.ErrorContains(t, err, "secret")

	body = []byte(`{"id": "evt_1", "type": "not.invented_yet", "data": {}}`)
	event, err = api.VerifyWebhook(webhookSecret, body, signed(body, time.Now()))
	require.NoError(t, err)
	assert.Equal(t, "evt_1", event.(api.Event).ID)
}
