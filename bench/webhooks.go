package main

import (
	"context"
	"errors"
	"time"
)

const backlogSamples = 100

// deliveries is what the receiver saw of one run.
type deliveries struct {
	count   float64
	delay   percentiles
	backlog []float64 // These are the events that were waiting, at even steps through the load.
}

// driveUntilDelivered makes the backlog part of the rate: the clock starts when no webhook is waiting,
// and stops when the last has arrived.
func (t *trial) driveUntilDelivered(ctx context.Context, load traffic) (sample, error) {
	if _, err := t.send(ctx, load, t.warm); err != nil {
		return sample{}, err
	}
	if err := t.awaitWebhooks(ctx); err != nil {
		return sample{}, err
	}
	ofWarmUp := len(t.standIn.received())

	began := time.Now()
	s, err := t.drive(ctx, load, 0, t.span)
	if err != nil {
		return s, err
	}
	answering := time.Since(began)
	if err := t.awaitWebhooks(ctx); err != nil {
		return s, err
	}
	arrivals := t.standIn.received()[ofWarmUp:]
	if len(arrivals) == 0 {
		return s, errors.New("the requests caused no event")
	}
	delivering := arrivals[len(arrivals)-1].at.Sub(began)
	s.rate = s.requests / max(answering, delivering).Seconds()
	s.webhooks = deliveriesOf(arrivals, began, t.span)
	return s, nil
}

// awaitWebhooks returns when the receiver has every event.
func (t *trial) awaitWebhooks(ctx context.Context) error {
	events, err := t.countEvents(ctx)
	if err != nil {
		return err
	}
	return await(ctx, "the webhooks", func() (bool, error) { return len(t.standIn.received()) >= events, nil })
}

func (t *trial) countEvents(ctx context.Context) (int, error) {
	if t.contender.isPeer() { // It stores none, and sends webhooks only for whole lives.
		return eventsOfALife * len(t.acknowledged[orderRows]), nil
	}
	return t.count(ctx, eventRows)
}

func deliveriesOf(arrivals []arrival, began time.Time, span time.Duration) *deliveries {
	var delays []time.Duration
	for _, a := range arrivals {
		delays = append(delays, a.at.Sub(a.createdAt))
	}
	backlog := make([]float64, backlogSamples)
	for i := range backlog {
		moment := began.Add(span * time.Duration(i+1) / backlogSamples)
		for _, a := range arrivals {
			if a.createdAt.Before(moment) && a.at.After(moment) {
				backlog[i]++
			}
		}
	}
	return &deliveries{count: float64(len(arrivals)), delay: percentilesOf(delays), backlog: backlog}
}
