package apptest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"orderd/internal/event"
)

// Traces looks through every row of every table, and every string in Redis, for text in any letter case.
// It returns the names of the tables that have it, and "redis".
func (d *Deployment) Traces(text string) (places []string) {
	d.t.Helper()
	ctx := d.t.Context()
	has := func(value string) bool { return strings.Contains(strings.ToLower(value), strings.ToLower(text)) }
	tables, err := d.DB().Read(ctx).Migrator().GetTables()
	require.NoError(d.t, err)
	for _, table := range tables {
		var rows []map[string]any
		require.NoError(d.t, d.DB().Read(ctx).Table(table).Find(&rows).Error)
		if has(fmt.Sprintf("%s", rows)) {
			places = append(places, table)
		}
	}
	var events []event.Event // Their data is packed, which hides its text from the search above.
	require.NoError(d.t, d.DB().Read(ctx).Find(&events).Error)
	if !slices.Contains(places, "events") && slices.ContainsFunc(events, func(e event.Event) bool { return has(string(e.Data)) }) {
		places = append(places, "events")
	}
	redis := d.App().Redis
	keys, err := redis.Keys(ctx, "*").Result()
	require.NoError(d.t, err)
	if slices.ContainsFunc(keys, func(key string) bool { return has(key + redis.Get(ctx, key).Val()) }) {
		places = append(places, "redis")
	}
	return places
}
