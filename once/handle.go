package once

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strings"

	"orderd/internal/idempotent"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
)

// errRefused rolls back the work of a handler that has answered 400 or above.
var errRefused = errors.New("once: the handler refused the request")

// Handle runs a handler once for each Idempotency-Key of each caller. The handler writes through tx, and
// neither commits it nor rolls it back.
//
// An answer below 400 commits with the key, and only then reaches the client. Any other answer, or a panic,
// rolls back and leaves the key free. A repeat gets the first status, body and headers, less Set-Cookie and
// with Idempotent-Replayed: true.
//
// The guard refuses with application/problem+json: 400 without a valid key or a caller, 413 for a body past
// the limit, 422 for another method, path, query or body under the key, 409 if the first request is still
// running after 5 seconds, 500 for an answer past the limit, and 503 if the database fails.
func (g *Guard) Handle(handler func(w http.ResponseWriter, r *http.Request, tx *sql.Tx)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key, r, err := g.identify(w, r)
		if err != nil {
			g.refuse(w, r, err)
			return
		}

		var recorded *recorder
		answer, err := g.run(r.Context(), key, func(tx *sql.Tx) (idempotent.Answer, error) {
			recorded = newRecorder(g.config.AnswerBytesMax)
			handler(recorded, r, tx)
			return recorded.answer()
		})

		switch {
		case errors.Is(err, errRefused), err == nil && !answer.Replayed:
			recorded.send(w)
		case err == nil:
			replay(w, answer)
		default:
			g.refuse(w, r, err)
		}
	})
}

// identify returns a request's key, and a copy of the request whose body can still be read.
func (g *Guard) identify(w http.ResponseWriter, r *http.Request) (idempotent.Key, *http.Request, error) {
	name, err := parseKey(r.Header.Values("Idempotency-Key"))
	if err != nil {
		return idempotent.Key{}, r, err
	}
	body, err := g.readBody(w, r)
	if err != nil {
		return idempotent.Key{}, r, err
	}
	caller := g.config.Caller(withBody(r, body))
	if caller == "" {
		return idempotent.Key{}, r, errs.Invalid("the request names no caller, so its key belongs to nobody")
	}

	// RequestURI is the path and the query as they were sent, before any router cut them. The form stands
	// for a body that an earlier middleware has parsed, and so used up.
	hash := ident.Hash(r.Method, cmp.Or(r.RequestURI, r.URL.RequestURI()), string(body), r.PostForm.Encode())
	key := idempotent.Key{Scope: ident.Derive("http ", caller), Name: name, Hash: hex.EncodeToString(hash[:16])}
	return key, withBody(r, body), nil
}

func (g *Guard) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(g.config.BodyBytesMax)))
	if tooLarge, is := errors.AsType[*http.MaxBytesError](err); is {
		return nil, errs.New(errs.TooLarge, "the request's body is larger than %d bytes", tooLarge.Limit)
	}
	if err != nil {
		return nil, errs.Invalid("the request's body was cut short")
	}
	return body, nil
}

func withBody(r *http.Request, body []byte) *http.Request {
	again := *r
	again.Body = io.NopCloser(bytes.NewReader(body))
	return &again
}

// parseKey reads the header. The draft makes it a quoted string of RFC 8941. Most clients send it bare,
// which is the same key.
func parseKey(lines []string) (string, error) {
	if len(lines) > 1 {
		return "", errs.Invalid("the request has more than one Idempotency-Key")
	}
	if len(lines) == 0 || lines[0] == "" {
		return "", errs.New(errs.KeyMissing, "this request needs an Idempotency-Key header")
	}
	key, wellFormed := lines[0], true
	if key[0] == '"' {
		key, wellFormed = unquote(key)
	}
	unprintable := strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' })
	if !wellFormed || unprintable || key == "" || len(key) > idempotent.NameBytesMax {
		return "", errs.Invalid("Idempotency-Key must be 1 to %d printable ASCII characters, bare or in double quotes", idempotent.NameBytesMax)
	}
	return key, nil
}

// unquote knows the two escapes that RFC 8941 has, \" and \\.
func unquote(quoted string) (text string, wellFormed bool) {
	var unquoted []byte
	for i := 1; i < len(quoted); i++ {
		if quoted[i] == '"' {
			return string(unquoted), i == len(quoted)-1
		}
		if quoted[i] == '\\' {
			i++
			if i == len(quoted) || quoted[i] != '"' && quoted[i] != '\\' {
				return "", false
			}
		}
		unquoted = append(unquoted, quoted[i])
	}
	return "", false
}
