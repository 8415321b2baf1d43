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
	Endpoint   Endpoint `gorm:"-"` // Only Sender.Receivers sets it.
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

// Endpoint is what deliveries are addressed to. It outlives its receiver, and its id names its follower.
type Endpoint struct {
	db.Serial
	EndpointID string
	Label      string
	StartSeq   int64 // The receiver gets the events after this place in the feed.
	Stopped    bool  // It has answered 410.
}

func (Endpoint) TableName() string { return "webhook_endpoints" }

// Configured reports whether the endpoint's receiver is, or was, in the settings.
func (e Endpoint) Configured() bool { return strings.HasPrefix(e.EndpointID, configuredPrefix) }

// Endpoints returns the endpoint of every receiver that there has ever been, by its id.
func Endpoints(q *gorm.DB) (map[string]Endpoint, error) {
	var all []Endpoint
	err := q.Find(&all).Error
	byID := map[string]Endpoint{}
	for _, endpoint := range all {
		byID[endpoint.EndpointID] = endpoint
	}
	return byID, err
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

// startAt has a receiver get the events after a place in the feed.
func startAt(tx *db.Tx, r Receiver, seq int64) error {
	var endpoint Endpoint
	if err := tx.Where("endpoint_id = ?", r.EndpointID).Find(&endpoint).Error; err != nil {
		return err
	}
	endpoint = Endpoint{Serial: endpoint.Serial, EndpointID: r.EndpointID, Label: r.Label(), StartSeq: seq}
	if err := tx.Save(&endpoint).Error; err != nil {
		return err
	}
	return event.StartAt(tx, r.EndpointID, seq)
}

// register starts a receiver of the settings from this moment, unless it is known. It looks first,
// so that a start needs no writable server.
func register(ctx context.Context, d *db.DB, r Receiver) error {
	if _, known, err := db.Find[Endpoint](d.Read(ctx).Where("endpoint_id = ?", r.EndpointID)); known || err != nil {
		return err
	}
	feedEnd, err := event.CatchUp(ctx, d)
	if err != nil {
		return err
	}
	return d.Tx(ctx, func(tx *db.Tx) error {
		err := tx.Create(&Endpoint{EndpointID: r.EndpointID, Label: r.Label(), StartSeq: feedEnd}).Error
		if db.IsDuplicate(err) {
			return nil
		}
		if err != nil {
			return err
		}
		return event.StartAt(tx, r.EndpointID, feedEnd)
	})
}

// ListReceivers returns the stored receivers, oldest first.
func ListReceivers(q *gorm.DB) (all []Receiver, err error) {
	err = q.Order("id").Find(&all).Error
	return all, err
}
