package checkout

import (
	"time"

	"orderd/internal/order"
)

// state is which page the customer sees. Each language has a heading and a sentence for it.
type state string

const (
	choosing   state = "choosing"
	scanning   state = "scanning"
	leaving    state = "leaving"
	confirming state = "confirming"
	mismatched state = "mismatched"
	closing    state = "closing"

	paid           state = "paid"
	free           state = "free"
	delivered      state = "delivered"
	partlyRefunded state = "partly_refunded"
	refunding      state = "refunding"
	refunded       state = "refunded"
	refundFailed   state = "refund_failed"
	disputed       state = "disputed"
	chargedBack    state = "charged_back"

	expired     state = "expired"
	cancelled   state = "cancelled"
	endedUnsure state = "ended_unsure"
	endedHeld   state = "ended_held"
	sentBack    state = "sent_back"

	unknown state = "unknown"
	broken  state = "broken"
)

// stage is how far the order has come, as far as that matters to its customer's money.
type stage int

const (
	anyStage       stage = iota
	stagePayable         // It waits for its payment.
	stageOverdue         // Its time is up, but a payment under way may still count.
	stageExpired         // It ended unpaid, by itself.
	stageCancelled       // It ended unpaid, at someone's wish.
	stagePaid            // It was paid, and may have shipped.
	stageDelivered       // It was paid, and has arrived.
	stageUndone          // It was paid, and ended unshipped when its money left.
)

func stageOf(o order.Order, now time.Time) stage {
	switch {
	case o.Expires() && !now.Before(o.ExpiresAt):
		return stageOverdue
	case o.Can(order.ActionPay) && o.Status != order.Authorized:
		return stagePayable
	case o.Status == order.Cancelled && o.CancelReason == order.Expired:
		return stageExpired
	case o.Status == order.Cancelled:
		return stageCancelled
	case o.Status == order.Completed:
		return stageDelivered
	case o.Status == order.Refunded && o.AllRefunded() && o.AmountRefunded < o.AmountPaid:
		return stagePaid // The shop kept something by choice, such as a fee.
	case o.Status == order.Refunded:
		return stageUndone
	default:
		return stagePaid
	}
}

// headings decides the page from the order and its money together, since a status alone misleads: a
// SHIPPED order may have been refunded, and the refund of a REFUNDED one may have failed. The first
// row that fits counts.
var headings = []struct {
	stage stage
	money standing
	state state
}{
	{stagePayable, nothing, choosing},
	{stagePayable, underWay, confirming},
	{stagePayable, returned, choosing},
	{stagePayable, takenBack, choosing},
	{stagePayable, anyStanding, mismatched},
	{stageOverdue, anyStanding, closing},

	{anyStage, returnFailed, refundFailed},
	{anyStage, returning, refunding},
	{anyStage, contested, disputed},
	{anyStage, takenBack, chargedBack},

	{stagePaid, nothing, free},
	{stagePaid, kept, paid},
	{stagePaid, partlyReturned, partlyRefunded},
	{stagePaid, returned, refunded},
	{stageDelivered, nothing, delivered},
	{stageDelivered, kept, delivered},
	{stageDelivered, partlyReturned, partlyRefunded},
	{stageDelivered, returned, refunded},
	{stageUndone, returned, refunded},

	// What is left are orders that have ended.
	{stageExpired, nothing, expired},
	{anyStage, nothing, cancelled},
	{anyStage, underWay, endedUnsure},
	{anyStage, returned, sentBack},
	{anyStage, kept, endedHeld},
	{anyStage, partlyReturned, endedHeld},
}

func stateOf(at stage, money standing) state {
	for _, row := range headings {
		if (row.stage == at || row.stage == anyStage) && (row.money == money || row.money == anyStanding) {
			return row.state
		}
	}
	return broken
}

// mark is the picture above a heading. A state that has none gets a warning sign.
type mark string

var marks = map[state]mark{
	leaving:        "onward",
	confirming:     "clock",
	closing:        "clock",
	endedUnsure:    "clock",
	refunding:      "clock",
	paid:           "tick",
	free:           "tick",
	delivered:      "tick",
	partlyRefunded: "back",
	refunded:       "back",
	chargedBack:    "back",
	sentBack:       "back",
	held:           "tick",
	capturing:      "clock",
	releasing:      "clock",
	released:       "back",
	lapsed:         "back",
}
