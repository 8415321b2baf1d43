package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/event"
	"orderd/internal/job"
	"orderd/internal/render"
	"orderd/internal/valid"
)

// CaseDead is the kind of case that a dead receiver opens.
const CaseDead cases.Kind = "webhook_dead"

const (
	sendTimeout = 15 * time.Second
	giveUpAfter = 72 * time.Hour
)

func (s *Sender) deliver(ctx context.Context, j job.Job) error {
	key := keyOf(j.Subject)
	e, err := event.Get(ctx, s.db, key[1])
	if err != nil {
		return err
	}
	failure := s.post(ctx, s.urls[key[0]], e)
	var d Delivery
	err = s.db.Batch(ctx, func(tx *db.Tx) (err error) {
		d, err = deliveries.Update(tx, key, func(d *Delivery) {
			d.Tries++
			if failure == nil {
				d.Status, d.LastError, d.DeliveredAt = Delivered, "", &tx.Now
				return
			}
			// Several tries too: three days in which orderd was down say nothing of the receiver.
			if d.LastError = valid.Clip(failure.Error()); tx.Now.Sub(d.QueuedAt) > giveUpAfter && j.Tries > 2 {
				d.Status = Dead
			}
		})
		if err != nil || failure == nil || d.Status != Dead {
			return err
		}
		return reportDead(tx, d)
	})
	if d.Status == Dead {
		return err
	}
	return cmp.Or(err, failure)
}

func (s *Sender) post(ctx context.Context, to string, e event.Event) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	body := render.JSON(e.View())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to, bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL cannot be requested")
	}
	request.Header.Set("Content-Type", "application/json")
	s.keys.Sign(request.Header, e.PublicID(), time.Now(), body)
	response, err := s.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}

// reportDead keeps one open case per URL, however many deliveries die. The cause is the number of
// its earlier cases, so two deliveries that die together agree on it.
func reportDead(tx *db.Tx, d Delivery) error {
	var earlier int64
	err := tx.SQL().Model(&cases.Case{}).
		Where(&cases.Case{Kind: CaseDead, Status: api.CaseStatusResolved, EndpointID: d.EndpointID}).Count(&earlier).Error
	if err != nil {
		return err
	}
	e, err := db.One[Endpoint](tx.SQL(), "webhook endpoint", "endpoint_id", d.EndpointID)
	if err != nil {
		return err
	}
	return cases.Open(tx, cases.Case{
		Kind: CaseDead, EndpointID: d.EndpointID, Actions: []api.CaseAction{api.CaseActionRetry},
		Detail: fmt.Sprintf("Webhooks to %s have failed for three days: %s. Retry sends all that were given up.", e.Label, d.LastError),
	}, d.EndpointID, strconv.FormatInt(earlier, 10))
}
