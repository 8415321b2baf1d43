//go:build unix

package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
)

// AdminKey works on every deployment.
const AdminKey = "an-admin-key-for-tests-only"

// Request can be sent any number of times, to any instance.
type Request struct {
	Method, Path string
	Header       http.Header
	Body         []byte
}

// Get makes a GET request.
func Get(path string) Request { return Request{Method: http.MethodGet, Path: path} }

// Write makes a request with a JSON body.
func Write[Body any](method, path string, body Body) Request {
	return Request{Method: method, Path: path, Body: gatewaytest.Must(json.Marshal(body))}
}

// Post makes a POST request with a JSON body.
func Post[Body any](path string, body Body) Request { return Write(http.MethodPost, path, body) }

// Callback makes a request of a signed notice from the provider.
func Callback(c gatewaytest.Callback) Request {
	return Request{Method: http.MethodPost, Path: "/api/callbacks/custom", Header: c.Header, Body: c.Body}
}

// With adds a header.
func (r Request) With(name, value string) Request {
	header := http.Header{}
	maps.Copy(header, r.Header)
	header.Set(name, value)
	r.Header = header
	return r
}

// Keyed adds an Idempotency-Key.
func (r Request) Keyed(key string) Request { return r.With("Idempotency-Key", key) }

func (r Request) String() string { return fmt.Sprintf("%s %s %s", r.Method, r.Path, r.Body) }

// Answer is what came of a request. Its Status is 0 if no answer came.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
	Code   api.ProblemCode
	Err    error
	// Doubtful means that an earlier try had no definite answer, and may yet take effect.
	Doubtful bool
}

// OK reports a success.
func (a Answer) OK() bool { return a.Status/100 == 2 }

// Definite reports an answer after which a client stops trying.
func (a Answer) Definite() bool {
	return a.Status != 0 && a.Status < http.StatusInternalServerError && a.Code != "in_progress"
}

func (a Answer) String() string {
	if a.Err != nil {
		return a.Err.Error()
	}
	return fmt.Sprintf("%d %s", a.Status, a.Body)
}

// Decode reads the body of a success, which it is for the caller to have checked.
func Decode[Body any](a Answer) (body Body) {
	if err := json.Unmarshal(a.Body, &body); err != nil {
		panic(fmt.Sprintf("%v in the answer %s", err, a))
	}
	return body
}

// Send tries a request once.
func (i *Instance) Send(ctx context.Context, r Request) Answer {
	request, err := http.NewRequestWithContext(ctx, r.Method, "http://"+i.Addr+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return Answer{Err: err}
	}
	request.GetBody = nil // else net/http itself resends a keyed request, unseen
	request.Header.Set("Authorization", "Bearer "+AdminKey)
	maps.Copy(request.Header, r.Header)
	request.Header.Set("Content-Type", "application/json")
	response, err := i.transport.RoundTrip(request)
	if err != nil {
		return Answer{Err: err}
	}
	defer response.Body.Close()
	a := Answer{Status: response.StatusCode, Header: response.Header}
	if a.Body, err = io.ReadAll(response.Body); err != nil {
		return Answer{Err: err}
	}
	if response.Header.Get("Content-Type") == "application/problem+json" {
		a.Code = Decode[api.Problem](a).Code
	}
	return a
}

// Insist sends a request to one instance after another until it has a definite answer, or ctx ends.
// It gives the first tries 2 s and later ones longer, so slow tries overlap their retries.
func (d *Deployment) Insist(ctx context.Context, r Request) (a Answer) {
	first := rand.N(len(d.Instances))
	for try := 0; ; try++ {
		round := try / len(d.Instances)
		limited, cancel := context.WithTimeout(ctx, 2*time.Second<<min(round, 4))
		a = d.Instances[(first+try)%len(d.Instances)].Send(limited, r)
		cancel()
		a.Doubtful = try > 0
		d.Tally.count(r, a)
		if a.Definite() || ctx.Err() != nil {
			return a
		}
		time.Sleep(time.Duration(min(round, 5)) * 50 * time.Millisecond)
	}
}

// Must insists on a request, and returns the body of its success.
func Must[Body any](t testing.TB, d *Deployment, r Request) Body {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	a := d.Insist(ctx, r)
	require.True(t, a.OK(), "%s: %s", r, a)
	return Decode[Body](a)
}

// List reads every page of a list.
func List[Row any](t testing.TB, d *Deployment, path string) (rows []Row) {
	t.Helper()
	type page struct {
		Data       []Row
		NextCursor string `json:"next_cursor"`
	}
	path, filter, _ := strings.Cut(path, "?")
	query, err := url.ParseQuery(filter)
	require.NoError(t, err)
	query.Set("limit", "1000")
	for {
		p := Must[page](t, d, Get(path+"?"+query.Encode()))
		if rows = append(rows, p.Data...); p.NextCursor == "" || len(p.Data) == 0 {
			return rows
		}
		query.Set("cursor", p.NextCursor)
	}
}
