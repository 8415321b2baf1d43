package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
)

const (
	sendTimeout = 15 * time.Second
	giveUpAfter = 72 * time.Hour
)

func (s *Sender) deliver(ctx context.Context, j job.Job) error {
	endpointID, eventID, _ := strings.Cut(j.Subject, "/")
	to, served := (*s.current.Load())[endpointID]
	if !served {
		return job.ErrNotYet // It was removed a moment ago.
	}
	e, err := event.Get(ctx, s.db, eventID)
	if err != nil {
		return err
	}
	failure := s.post(ctx, to, e.View())
	if failure == nil {
		d := Delivery{EndpointID: endpointID, EventID: eventID}
		return s.db.Tx(ctx, func(tx *db.Tx) error { return markDelivered(tx, []Delivery{d}) })
	}

	var givenUp bool
	err = s.db.Tx(ctx, func(tx *db.Tx) error {
		d, _, err := lockDelivery(tx, endpointID, eventID)
		if err != nil {
			return err
		}
		// It takes several tries too, since three days in which orderd was down say nothing of the receiver.
		overdue := tx.Now.Sub(d.QueuedAt) > giveUpAfter && j.Tries > 2
		givenUp = overdue || errors.Is(failure, errGone)
		d.Tries++
		d.LastError = valid.Clip(failure.Error())
		if givenUp {
			return giveUp(tx, d, e, failure)
		}
		return tx.Select("tries", "last_error").Updates(&d).Error
	})
	if err != nil {
		return err
	}
	if givenUp {
		return nil
	}
	return failure
}

func markDelivered(tx *db.Tx, deliveries []Delivery) error {
	eventsOf := map[string][]string{}
	for _, d := range deliveries {
		eventsOf[d.EndpointID] = append(eventsOf[d.EndpointID], d.EventID)
	}
	for endpointID, eventIDs := range eventsOf {
		err := tx.Exec("UPDATE "+db.UsingIndex(tx.DB, "webhook_deliveries", "uk_delivery")+`
			SET status = ?, tries = tries + 1, last_error = '', delivered_at = ?
			WHERE endpoint_id = ? AND event_id IN ?`, Delivered, tx.Now, endpointID, eventIDs).Error
		if err != nil {
			return err
		}
	}
	return nil
}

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
	response, err := s.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // Reading it lets the connection be used again.
	return failureOf(response)
}
