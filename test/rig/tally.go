//go:build unix

package rig

import (
	"net/http"
	"sync/atomic"
)

// Tally counts the tries that Insist makes.
type Tally struct {
	Definite   atomic.Int64
	Indefinite atomic.Int64 // no answer, or one that says to try again
	// Internal is the first try that was answered 500, which no fault excuses.
	Internal atomic.Pointer[string]
}

func (t *Tally) count(r Request, a Answer) {
	if a.Definite() {
		t.Definite.Add(1)
		return
	}
	t.Indefinite.Add(1)
	if a.Status == http.StatusInternalServerError {
		t.Internal.CompareAndSwap(nil, new(r.String()+": "+a.String()))
	}
}
