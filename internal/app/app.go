// Package app builds an instance of orderd from its settings.
package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"orderd/internal/auth"
	"orderd/internal/gateway/sandbox"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/metrics"
	"orderd/internal/platform/signature"
	"orderd/internal/platform/tracing"
	"orderd/internal/settlement"
	"orderd/internal/shop"
	"orderd/internal/stock"
	"orderd/internal/token"
	"orderd/internal/webhook"
)

const (
	cacheTTL = 24 * time.Hour
	// The in-process Redis visits every key to expire any, so it is given few.
	embeddedCacheTTL = time.Minute
)

// App is one instance's parts. It does nothing until Serve is called.
type App struct {
	Settings Settings
	Log      *slog.Logger
	DB       *db.DB
	*Connections

	Auth     *auth.Service
	Keys     *idempotent.Store
	Tokens   *token.Store
	Shop     *shop.Shop
	Gate     *stock.Gate
	Webhooks *webhook.Sender
	Metrics  *metrics.Metrics
	Sandbox  *sandbox.Provider // It is nil when it is off.

	Settlement *settlement.Service

	client *http.Client
	tracer *tracing.Tracer // It is nil when it is off.
}

// Open checks the settings and connects. Settings.Listen must hold the real port by now.
func Open(ctx context.Context, s Settings, log *slog.Logger) (_ *App, err error) {
	if err := s.tidy(); err != nil {
		return nil, err
	}
	s.PublicURL = cmp.Or(s.PublicURL, ownURL(s.Listen))
	a := &App{Settings: s, Log: log, client: outboundClient()}
	if !s.throwaway {
		a.tracer = tracing.FromEnvironment(ctx, log)
	}
	if a.tracer != nil {
		a.tracer.TraceCalls(a.client)
	}
	a.Metrics = metrics.New(s.Version, a.Health)
	gateways, err := a.gateways()
	if err != nil {
		return nil, err
	}
	schedule, err := settlement.ParseSchedule(s.SettleAt, s.TimeZone)
	if err != nil {
		return nil, err
	}
	var webhookKeys signature.Keys
	if len(s.WebhookSecret) > 0 {
		if webhookKeys, err = signature.Parse(s.WebhookSecret...); err != nil {
			return nil, fmt.Errorf("ORDERD_WEBHOOK_SECRET: %w", err)
		}
	}
	if a.Connections, err = s.Redis.Open(log); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			a.Close()
		}
	}()
	if a.DB, err = s.Storage.open(ctx, s.Migrate, s.Clock); err != nil {
		return nil, err
	}
	if err := a.traceStores(); err != nil {
		return nil, err
	}
	withSandbox, err := a.wantsSandbox(ctx, len(gateways))
	if err != nil {
		return nil, err
	}
	if withSandbox {
		if a.Sandbox, err = sandbox.New(a.DB, s.PublicURL, ownURL(s.Listen), a.client, log); err != nil {
			return nil, err
		}
		gateways[sandbox.Name] = a.Sandbox.Gateway()
	}
	webhooks := webhook.Settings{
		URLs: s.WebhookURLs, Keys: webhookKeys, RetryBase: s.RetryBase, Client: a.client, Delivered: a.Metrics.WebhookDelivered,
	}
	if a.Webhooks, err = webhook.New(ctx, a.DB, webhooks); err != nil {
		return nil, err
	}
	adminKeys, err := s.adminKeys()
	if err != nil {
		return nil, err
	}

	if err := a.ensureOperator(ctx); err != nil {
		return nil, fmt.Errorf("make the first operator: %w", err)
	}

	remember := cacheTTL
	if s.Redis.URL == "" {
		remember = embeddedCacheTTL
	}
	a.Auth = auth.New(a.DB, adminKeys...)
	a.Keys = shop.NewKeys(a.DB, a.Redis, min(remember, s.KeyRetention))
	_ = a.verifyCache(ctx) // If this fails, no answer that was cached before counts until it succeeds.
	a.Tokens = &token.Store{Redis: a.Redis, Namespace: a.DB.ID}
	a.Gate = stock.NewGate(a.DB, a.Redis, a.Locker)
	a.Shop = shop.New(shop.Shop{
		DB:         a.DB,
		Tokens:     a.Tokens,
		Keys:       a.Keys,
		Auth:       a.Auth,
		Gate:       a.Gate,
		Webhooks:   a.Webhooks,
		Gateways:   gateways,
		PublicURL:  s.PublicURL,
		WaitingMax: max(1, s.MaxInFlight/2), // The other half is kept for callbacks and all else.
		Policy:     order.Policy{AutoRefund: s.AutoRefund, OrderLife: s.OrderTTL, ExpiryGrace: s.ExpiryGrace, FirstPoll: s.RetryBase},
	})
	a.Settlement = &settlement.Service{DB: a.DB, Payments: a.Shop, Providers: gateways, Locks: a.Locker, Schedule: schedule, Log: log}
	a.Shop.Settlements = a.Settlement
	s.warnOfWeakSecrets(log) // It comes last, so that a start that is refused prints one line.
	return a, nil
}

// Close ends the instance's connections.
func (a *App) Close() {
	if a.Webhooks != nil {
		a.Webhooks.Close()
	}
	a.client.CloseIdleConnections()
	a.Connections.Close()
	if a.DB != nil {
		_ = a.DB.Close() // Everything acknowledged has committed.
	}
	if a.tracer != nil {
		a.tracer.Close()
	}
}
