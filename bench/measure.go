package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	idleSpan          = 1200 * time.Millisecond
	memorySampleEvery = 250 * time.Millisecond
	awaitTimeout      = 10 * time.Minute
)

func await(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, awaitTimeout)
	defer cancel()
	for ctx.Err() == nil {
		if finished, err := done(); err != nil || finished {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	return fmt.Errorf("wait for %s: %w", what, ctx.Err())
}

// driveCountingSQL also counts what orderd's workers ask MySQL while no request comes.
func (t *trial) driveCountingSQL(ctx context.Context, load traffic) (s sample, err error) {
	if t.contender.isPeer() {
		return t.drive(ctx, load, t.warm, t.span)
	}
	time.Sleep(idleSpan / 4) // for the workers to finish with the preparation
	atRest, restErr := t.status(ctx, "Questions")
	time.Sleep(idleSpan)
	before, beforeErr := t.status(ctx, "Questions")
	began := time.Now()
	s, err = t.drive(ctx, load, t.warm, t.span)
	after, afterErr := t.status(ctx, "Questions")
	s.statements, s.idleStatements = after-before, (before-atRest)*time.Since(began).Seconds()/idleSpan.Seconds()
	return s, errors.Join(err, restErr, beforeErr, afterErr)
}

func (t *trial) driveWatchingMemory(ctx context.Context, load traffic) (s sample, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s, err = t.drive(ctx, load, 0, t.span)
		return err
	})
	var resident []float64
	group.Go(func() error {
		ticks := time.Tick(memorySampleEvery)
		for range t.span / memorySampleEvery {
			<-ticks
			mib, err := t.server.residentMiB(ctx)
			if err != nil {
				return err
			}
			resident = append(resident, mib)
		}
		return nil
	})
	err = group.Wait()
	s.residentMiB = resident
	return s, err
}
