package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Error is a call that was refused, or that had no final answer after every try.
type Error struct {
	// Code is orderd's stable name for the cause. It is empty if the answer was not orderd's, or if none came.
	Code ProblemCode
	// Detail names the field or the cause.
	Detail string
	// Status is the HTTP status of the last answer, or 0.
	Status int
	// RequestID finds the request in orderd's log.
	RequestID string
	// IdempotencyKey is the key that a write was sent with.
	IdempotencyKey string
	// Retryable means that the call may or may not have taken effect: send it again later with that key.
	Retryable bool
	// RetryAfter is the wait that the last answer asked for.
	RetryAfter time.Duration
	// ResumeCursor comes with ProblemCodeCursorLost. Read the feed on from there.
	ResumeCursor string
	// Cause is the network's or the context's error, if there was one.
	Cause error
}

func (e *Error) Error() string {
	switch {
	case e.Cause != nil:
		return fmt.Sprintf("orderd: no final answer: %v", e.Cause)
	case e.Code != "":
		return fmt.Sprintf("orderd: %s: %s", e.Code, e.Detail)
	default:
		return fmt.Sprintf("orderd: HTTP %d, and not from orderd's API", e.Status)
	}
}

func (e *Error) Unwrap() error { return e.Cause }

// CodeOf returns the code of the *Error in err, or "" if there is none.
func CodeOf(err error) ProblemCode {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return ""
}

func errorOf(status int, header http.Header, body []byte) *Error {
	var problem Problem
	_ = json.Unmarshal(body, &problem) // A proxy's error page leaves the problem empty.
	seconds, _ := strconv.Atoi(header.Get("Retry-After"))
	retryable := status >= http.StatusInternalServerError ||
		status == http.StatusRequestTimeout ||
		status == http.StatusTooManyRequests ||
		problem.Code == ProblemCodeInProgress
	return &Error{
		Code:         problem.Code,
		Detail:       problem.Detail,
		Status:       status,
		RequestID:    problem.RequestID,
		Retryable:    retryable,
		RetryAfter:   time.Duration(seconds) * time.Second,
		ResumeCursor: problem.ResumeCursor,
	}
}
