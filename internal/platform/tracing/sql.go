package tracing

import (
	"errors"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"gorm.io/gorm"
)

const (
	systemKey     = attribute.Key("db.system.name")
	queryBytesMax = 1000

	beforeName, afterName = "tracing:before", "tracing:after"
)

// SQLPlugin records statements with their placeholders, never the values.
type SQLPlugin struct{}

func (SQLPlugin) Name() string { return "tracing" }

func (SQLPlugin) Initialize(db *gorm.DB) error {
	on := db.Callback()
	return errors.Join(
		on.Create().Before("*").Register(beforeName, beforeSQL), on.Create().After("*").Register(afterName, afterSQL),
		on.Query().Before("*").Register(beforeName, beforeSQL), on.Query().After("*").Register(afterName, afterSQL),
		on.Update().Before("*").Register(beforeName, beforeSQL), on.Update().After("*").Register(afterName, afterSQL),
		on.Delete().Before("*").Register(beforeName, beforeSQL), on.Delete().After("*").Register(afterName, afterSQL),
		on.Row().Before("*").Register(beforeName, beforeSQL), on.Row().After("*").Register(afterName, afterSQL),
		on.Raw().Before("*").Register(beforeName, beforeSQL), on.Raw().After("*").Register(afterName, afterSQL),
	)
}

func beforeSQL(db *gorm.DB) {
	if db.Error != nil || db.DryRun { // Nothing will be sent.
		return
	}
	if _, span := Within(db.Statement.Context, "SQL"); span.IsRecording() {
		db.Statement.Settings.Store(db.Statement, span)
	}
}

func afterSQL(db *gorm.DB) {
	stored, found := db.Statement.Settings.LoadAndDelete(db.Statement)
	if !found {
		return
	}
	span := stored.(trace.Span)
	defer span.End()
	// The text stops at its first quote, so that not even a literal can carry a value out.
	query, _, _ := strings.Cut(strings.TrimSpace(db.Statement.SQL.String()), "'")
	verb, _, _ := strings.Cut(query, " ")
	span.SetName("SQL " + verb)
	span.SetAttributes(systemKey.String(db.Name()), attribute.String("db.query.text", query[:min(len(query), queryBytesMax)]))
	if db.Error != nil && !errors.Is(db.Error, gorm.ErrRecordNotFound) {
		fail(span, db.Error)
	}
}
