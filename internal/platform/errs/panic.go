package errs

import (
	"fmt"
	"log/slog"
	"runtime/debug"
)

// CatchPanic runs work, and returns its panic as an error. Work outside a request's own goroutine goes
// through it, because a panic there would end the process. It logs the panic itself, since callers may
// drop an error or report only the first of many.
func CatchPanic(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
			slog.Error("background work panicked; orderd carries on", "error", err, "stack", string(debug.Stack()))
		}
	}()
	return work()
}
