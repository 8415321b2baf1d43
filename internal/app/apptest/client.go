package apptest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
)

// Object is a JSON body.
type Object = gatewaytest.Object

// Client calls a deployment as one caller. It is safe for concurrent use.
type Client struct {
	t          testing.TB
	deployment *Deployment
	http       *http.Client
	bearer     string
	turn       *atomic.Int64
}

// As returns a client with another credential, or with none.
func (c *Client) As(bearer string) *Client {
	other := *c
	other.bearer = bearer
	return &other
}

// Reply is a whole answer.
type Reply struct {
	Method string
	Status int
	Header http.Header
	Body   []byte
	t      testing.TB
}

// Get is Do without a body.
func (c *Client) Get(path string) Reply { return c.Do(http.MethodGet, path, nil) }

// Post is Do for the commonest method.
func (c *Client) Post(path string, body any, header ...string) Reply {
	return c.Do(http.MethodPost, path, body, header...)
}

// Do sends a string or bytes as they are, and any other body as JSON. header is names and values in turn.
func (c *Client) Do(method, path string, body any, header ...string) Reply {
	var content []byte
	switch body := body.(type) {
	case nil:
	case string:
		content = []byte(body)
	case []byte:
		content = body
	default:
		content = gatewaytest.Must(json.Marshal(body))
	}
	instances := c.deployment.Instances()
	base := instances[int(c.turn.Add(1))%len(instances)].URL()
	request := gatewaytest.Must(http.NewRequest(method, base+path, bytes.NewReader(content)))
	if c.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+c.bearer)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := c.http.Do(request)
	if !assert.NoError(c.t, err) {
		return Reply{t: c.t}
	}
	defer response.Body.Close()
	reply := Reply{Method: method, Status: response.StatusCode, Header: response.Header, t: c.t}
	reply.Body, err = io.ReadAll(response.Body)
	assert.NoError(c.t, err)
	if route, params, err := specRouter().FindRoute(request); err == nil {
		assert.NoError(c.t, openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: params},
			Status:                 reply.Status,
			Header:                 reply.Header,
			Body:                   io.NopCloser(bytes.NewReader(reply.Body)),
			Options:                &openapi3filter.Options{IncludeResponseStatus: true},
		}), "%s %s breaks the spec: %s", method, path, reply.Body)
	}
	return reply
}

// Callback delivers a callback of the custom gateway, to whichever instance's turn it is.
func (c *Client) Callback(callback gatewaytest.Callback) Reply {
	var header []string
	for name := range callback.Header {
		header = append(header, name, callback.Header.Get(name))
	}
	return c.As("").Post("/api/callbacks/custom", callback.Body, header...)
}

// Is ends the test unless the reply has that status.
func (r Reply) Is(status int) Reply {
	r.t.Helper()
	require.Equal(r.t, status, r.Status, "%s", r.Body)
	return r
}

// Refused ends the test unless the reply is a problem with that code, and returns its detail.
func (r Reply) Refused(code errs.Code) string {
	r.t.Helper()
	problem := Decode[api.Problem](r.Is(code.Status()))
	require.EqualValues(r.t, code, problem.Code, problem.Detail)
	return problem.Detail
}

// Layer is the layer that stopped the request, if any did.
func (r Reply) Layer() errs.Layer { return errs.Layer(r.Header.Get("Idempotency-Layer")) }

// Replayed reports whether this is the answer to a repeat.
func (r Reply) Replayed() bool { return r.Header.Get("Idempotent-Replayed") == "true" }

// Decode reads a reply's JSON.
func Decode[Model any](r Reply) (model Model) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal(r.Body, &model), "%s", r.Body)
	return model
}

// List returns the first page of a list route.
func List[Model any](c *Client, path string) []Model {
	c.t.Helper()
	return Decode[struct{ Data []Model }](c.Get(path).Is(http.StatusOK)).Data
}

// Race releases so many requests at one moment, and returns their replies.
func Race(copies int, send func(i int) Reply) []Reply {
	replies, start := make([]Reply, copies), make(chan struct{})
	var racers sync.WaitGroup
	for i := range copies {
		racers.Go(func() {
			<-start
			replies[i] = send(i)
		})
	}
	close(start)
	racers.Wait()
	return replies
}

// Statuses counts replies by status.
func Statuses(replies []Reply) map[int]int {
	counts := map[int]int{}
	for _, r := range replies {
		counts[r.Status]++
	}
	return counts
}
