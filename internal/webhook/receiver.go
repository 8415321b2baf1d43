package webhook

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/valid"
)

// The start of an endpoint's id says where its receiver comes from.
const (
	configuredPrefix = "whe_"
	storedPrefix     = "whr_"
)

var allTypes = event.Types{"*"}

// Receiver is a URL that events are sent to. One from the settings has no name and no row.
type Receiver struct {
	db.Serial
	Name       string
	EndpointID string
	URL        string      // It may hold a secret, so only Origin is ever shown or logged.
	Types      event.Types `gorm:"serializer:json"`
	Secret     string
	OldSecrets []OldSecret `gorm:"serializer:json"`
	CreatedAt  time.Time
}

func (Receiver) TableName() string { return "webhook_receivers" }

// Origin is the URL's scheme and host.
func (r Receiver) Origin() string {
	address, err := url.Parse(r.URL)
	if err != nil {
		return ""
	}
	return address.Scheme + "://" + address.Host
}

// Label is how pages and cases name the receiver.
func (r Receiver) Label() string {
	if r.Name == "" {
		return r.Origin()
	}
	return r.Name + " (" + r.Origin() + ")"
}

// Endpoint is how far into the feed a receiver has been given deliveries. It outlives the receiver.
type Endpoint struct {
	db.Serial
	EndpointID string
	Label      string
	LastSeq    int64
}

func (Endpoint) TableName() string { return "webhook_endpoints" }

// Configured reports whether the endpoint's receiver is, or was, in the settings.
func (e Endpoint) Configured() bool { return strings.HasPrefix(e.EndpointID, configuredPrefix) }

// ListEndpoints returns the endpoint of every receiver that there has ever been.
func ListEndpoints(ctx context.Context, d *db.DB) (all []Endpoint, err error) {
	err = d.Read(ctx).Order("id").Find(&all).Error
	return all, err
}

// AddReceiver stores a receiver with a new secret. It gets the events that commit from now on.
func AddReceiver(ctx context.Context, d *db.DB, name, address string, patterns []string) (Receiver, error) {
	if err := valid.Name("the name", name, "_.@-"); err != nil {
		return Receiver{}, err
	}
	if err := valid.WebURL("the URL", address); err != nil {
		return Receiver{}, err
	}
	types := parseTypes(patterns)
	if err := types.Check(); err != nil {
		return Receiver{}, err
	}
	feedEnd, err := event.CatchUp(ctx, d)
	if err != nil {
		return Receiver{}, err
	}

	var r Receiver
	err = d.Tx(ctx, func(tx *db.Tx) error {
		r = Receiver{
			Name: name,
			// What waited for a removed receiver goes to the same name and URL, and never to another.
			EndpointID: ident.Derive(storedPrefix, name, address),
			URL:        address,
			Types:      types,
			Secret:     newSecret(),
			OldSecrets: []OldSecret{},
			CreatedAt:  tx.Now,
		}
		err := tx.Create(&r).Error
		if db.IsDuplicate(err) {
			return errs.Invalid("there is a receiver %q already; choose another name, or remove that one first", name)
		}
		if err != nil {
			return err
		}
		return startAt(tx, r, feedEnd)
	})
	return r, err
}

func parseTypes(patterns []string) (types event.Types) {
	if len(patterns) == 0 {
		return allTypes
	}
	for _, pattern := range patterns {
		types = append(types, event.Type(strings.TrimSpace(pattern)))
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// startAt sets a receiver's place in the feed.
func startAt(tx *db.Tx, r Receiver, seq int64) error {
	endpoint := Endpoint{EndpointID: r.EndpointID, Label: r.Label(), LastSeq: seq}
	if err := register(tx, endpoint); err != nil {
		return err
	}
	return tx.Exec("UPDATE webhook_endpoints SET last_seq = ? WHERE endpoint_id = ?", seq, r.EndpointID).Error
}

// register adds an endpoint, and leaves a known one as it is.
func register(tx *db.Tx, e Endpoint) error {
	return tx.Where(&Endpoint{EndpointID: e.EndpointID}).Attrs(e).FirstOrCreate(&Endpoint{}).Error
}

// ListReceivers returns the stored receivers, oldest first.
func ListReceivers(q *gorm.DB) (all []Receiver, err error) {
	err = q.Order("id").Find(&all).Error
	return all, err
}

// RemoveReceiver deletes a receiver with its URL and secrets, and counts the deliveries that are left waiting.
func RemoveReceiver(ctx context.Context, d *db.DB, name string) (waiting int64, err error) {
	err = d.Tx(ctx, func(tx *db.Tx) error {
		r, err := lockReceiver(tx, name)
		if err != nil {
			return err
		}
		if err := tx.Delete(&r).Error; err != nil {
			return err
		}
		return tx.Model(&Delivery{}).Where(&Delivery{EndpointID: r.EndpointID, Status: Pending}).Count(&waiting).Error
	})
	return waiting, err
}

func lockReceiver(tx *db.Tx, name string) (Receiver, error) {
	return db.One[Receiver](tx.ForUpdate(), "receiver", "name", name)
}
