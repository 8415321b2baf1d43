package api

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	firstPause = 300 * time.Millisecond
	pauseMax   = 10 * time.Second
	// orderd never asks for a longer wait. If a proxy does, the caller is told instead of kept waiting.
	retryAfterMax = time.Minute
)

// sender is what Connect puts between the generated client and the network.
type sender struct {
	client *http.Client
	bearer string
	tries  uint
}

// Do sends a request until its answer is final. Every try has the same key and the same body.
func (s *sender) Do(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Authorization") == "" {
		request.Header.Set("Authorization", "Bearer "+s.bearer)
	}
	isWrite := request.Method != http.MethodGet && request.Method != http.MethodHead
	if isWrite && request.Header.Get(keyHeader) == "" {
		request.Header.Set(keyHeader, rand.Text())
	}
	body, err := readBody(request)
	if err != nil {
		return nil, fmt.Errorf("orderd: read the request's body: %w", err)
	}

	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     firstPause,
		RandomizationFactor: backoff.DefaultRandomizationFactor,
		Multiplier:          2,
		MaxInterval:         pauseMax,
	}
	var failure *Error
	var mayHaveActed bool
	try := func() (*http.Response, error) {
		var response *http.Response
		response, failure = s.sendOnce(request, body)
		if failure == nil {
			return response, nil
		}
		if !failure.Retryable || failure.RetryAfter > retryAfterMax {
			return nil, backoff.Permanent(failure)
		}
		mayHaveActed = isWrite
		return nil, backoff.RetryAfter(max(failure.RetryAfter, pauses.NextBackOff()), failure)
	}
	ctx := request.Context()
	response, err := backoff.Retry(ctx, try, backoff.WithMaxTries(s.tries), backoff.WithMaxElapsedTime(0))
	if err == nil {
		return response, nil
	}
	failure.IdempotencyKey = request.Header.Get(keyHeader)
	if failure.Retryable && ctx.Err() != nil {
		failure.Cause = ctx.Err()
	}
	// These refusals come before the key is looked up, so they say nothing of an earlier try.
	if mayHaveActed && (failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden) {
		failure.Retryable = true
	}
	return nil, failure
}

// sendOnce reads the whole answer before it returns, because an answer can also be lost halfway.
func (s *sender) sendOnce(request *http.Request, body []byte) (*http.Response, *Error) {
	try := request.Clone(request.Context())
	if len(body) > 0 {
		try.Body = io.NopCloser(bytes.NewReader(body))
	} else {
		try.Body = http.NoBody
	}
	try.ContentLength = int64(len(body))
	response, err := s.client.Do(try)
	if err != nil {
		return nil, &Error{Retryable: true, Cause: err}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, &Error{Retryable: true, Cause: err}
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, errorOf(response.StatusCode, response.Header, answer)
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(answer))
	return &whole, nil
}

func readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	defer request.Body.Close()
	return io.ReadAll(request.Body)
}
