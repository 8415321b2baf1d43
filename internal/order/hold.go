package order

import (
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// MoveLapse enters another time at which the hold of an AUTHORIZED order ends.
func (s Service) MoveLapse(o Order, until time.Time, actor string, now time.Time) db.Write {
	o.AuthorizationExpiresAt = &until
	_, write := s.nextVersion(o, columns{"authorization_expires_at": until}, event.OrderUpdated, actor, now)
	return write
}
