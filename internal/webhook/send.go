package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"orderd/api"
	"orderd/internal/platform/render"
)

const sendTimeout = 15 * time.Second

func (s *Sender) post(ctx context.Context, to Receiver, e api.Event) error {
	keys, err := s.keysOf(to)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	body := render.JSON(e)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL cannot be requested")
	}
	request.Header.Set("Content-Type", "application/json")
	keys.Sign(request.Header, e.ID, time.Now(), body)
	response, err := s.settings.Client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err // Do wraps every error with the URL, which may hold a secret.
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // Reading it lets the connection be used again.
	failure := failureOf(response)
	if failure == nil {
		s.settings.Delivered(s.db.Now().Sub(e.CreatedAt))
	}
	return failure
}
