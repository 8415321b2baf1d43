package once

import (
	"encoding/json"
	"errors"
	"net/http"

	"orderd/internal/idempotent"
	"orderd/internal/platform/errs"
)

// problem is a refusal as RFC 9457 writes it.
type problem struct {
	Type   string    `json:"type"`
	Title  string    `json:"title"`
	Status int       `json:"status"`
	Code   errs.Code `json:"code"`
	Detail string    `json:"detail"`
}

func (g *Guard) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal := g.refusalFor(err)
	status := refusal.Code.Status()
	if status >= http.StatusInternalServerError && r.Context().Err() == nil {
		g.config.Log.ErrorContext(r.Context(), "once: a request failed", "route", r.Pattern, "error", err)
	}
	if status == http.StatusConflict || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(problem{g.config.DocsURL, http.StatusText(status), status, refusal.Code, refusal.Detail})
}

// refusalFor says what a client may know of an error. The database's own words stay in the log.
func (g *Guard) refusalFor(err error) *errs.Error {
	if refusal, is := errors.AsType[*errs.Error](err); is {
		return refusal
	}
	switch {
	case errors.Is(err, ErrInProgress):
		return idempotent.InProgress()
	case errors.Is(err, ErrAnswerTooLarge):
		return errs.New(errs.Internal, "the answer is larger than the %d bytes that can be stored, so nothing was done", g.config.AnswerBytesMax)
	case errors.Is(err, errTxEnded):
		return errs.New(errs.Internal, "the handler ended its transaction itself, so its answer could not be stored")
	default:
		return errs.New(errs.Unavailable, "the database did not confirm the request; send it again with the same key")
	}
}
