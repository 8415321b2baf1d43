package once

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"

	"orderd/internal/idempotent"
)

// recorder holds a handler's answer back until the commit.
type recorder struct {
	header   http.Header
	written  http.Header // As in net/http, a header that is set after the status has no effect.
	status   int
	body     []byte
	bytesMax int
	overflow bool
}

func newRecorder(bytesMax int) *recorder { return &recorder{header: http.Header{}, bytesMax: bytesMax} }

func (r *recorder) Header() http.Header { return r.header }

func (r *recorder) WriteHeader(status int) {
	if status < 100 || status > 999 {
		panic(fmt.Sprintf("invalid WriteHeader code %d", status)) // net/http would, but only after the commit.
	}
	if r.status == 0 && status >= http.StatusOK {
		r.status, r.written = status, r.header.Clone()
	}
}

func (r *recorder) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	r.overflow = r.overflow || len(r.body)+len(p) > r.bytesMax
	if r.overflow {
		return 0, ErrAnswerTooLarge
	}
	r.body = append(r.body, p...)
	return len(p), nil
}

// Flush sends nothing. It is here for the frameworks that insist on a Flusher.
func (r *recorder) Flush() { r.WriteHeader(http.StatusOK) }

// answer returns what a repeat is to get: one line of headers, written as a query, and then the body.
func (r *recorder) answer() (idempotent.Answer, error) {
	r.WriteHeader(http.StatusOK)
	if r.overflow {
		return idempotent.Answer{}, ErrAnswerTooLarge
	}
	if r.status >= http.StatusBadRequest {
		return idempotent.Answer{}, errRefused
	}
	kept := url.Values{}
	for name, values := range r.written {
		// A cookie is often a credential, which belongs neither in a table nor with whoever repeats a request.
		if http.CanonicalHeaderKey(name) != "Set-Cookie" {
			kept[name] = values
		}
	}
	return idempotent.Answer{Status: r.status, Body: append([]byte(kept.Encode()+"\n"), r.body...)}, nil
}

func (r *recorder) send(w http.ResponseWriter) { write(w, r.status, r.written, r.body) }

func replay(w http.ResponseWriter, answer idempotent.Answer) {
	line, body, _ := bytes.Cut(answer.Body, []byte("\n"))
	header, _ := url.ParseQuery(string(line)) // recorder.answer wrote it.
	header.Set("Idempotent-Replayed", "true")
	write(w, answer.Status, http.Header(header), body)
}

func write(w http.ResponseWriter, status int, header http.Header, body []byte) {
	for name, values := range header {
		if name == "Set-Cookie" || name == "Vary" {
			values = append(w.Header()[name], values...) // An outer middleware may have added its own.
		}
		w.Header()[name] = values
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has gone will send the request again.
}
