package console

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"orderd/internal/order"
	"orderd/internal/web"
)

// notices are chosen by a key in the address, so that no link can put its own words on a page.
var notices = map[string]string{
	"signed-out":       "You are signed out.",
	"synced":           "The gateways were asked about this order.",
	"captured":         "The capture is on record. The order is paid once the gateway confirms it.",
	"shipped":          "The order is marked as shipped.",
	"parcel":           "The parcel is on record.",
	"completed":        "The order is completed.",
	"cancelled":        "The order is cancelled.",
	"refunded":         "The refund is on record. The timeline shows how it ends.",
	"payment-refunded": "The refund is on record. The list of refunds shows how it ends.",
	"erased":           "The customer's personal data is erased from all their orders.",
	"recorded":         "The payment is on record.",
	"voided":           "The payment is voided.",
	"dropped":          "The units are dropped.",
	"restocked":        "The order is cancelled, and its goods are back in stock.",
	"credited":         "The store credit is changed.",
	"transferred":      "The store credit is transferred.",
	"noted":            "The note is added.",
	"saved":            "Saved.",
	"resolved":         "The case is resolved.",
	"settled":          "The statement was compared with the books.",
	"sale-ended":       "The sale is over. Its unsold units return to stock.",
	"moved":            "The stock is changed.",
	"resent":           "The event is queued again for that receiver.",
	"tested":           "The test event arrived.",
}

var statusWords = map[order.Status]string{
	order.Init: "Unpaid", order.Paid: "Paid", order.Shipped: "Shipped", order.Completed: "Completed",
	order.Cancelled: "Cancelled", order.Refunded: "Refunded", order.Authorized: "Authorised", order.Confirmed: "Confirmed",
}

// words makes a label of a name such as "unknown_order". Templates hand it any of the string types.
func words(name any) string {
	text := fmt.Sprint(name)
	return cmp.Or(statusWords[order.Status(text)], capital(strings.ReplaceAll(text, "_", " ")))
}

func capital(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' || strings.HasPrefix(text, "orderd") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func sentence(text string) string { return capital(strings.TrimSuffix(text, ".")) + "." }

// tone is the class that colours a status.
type tone string

const (
	good tone = "good"
	busy tone = "busy"
	warn tone = "warn"
	bad  tone = "bad"
)

var tones = map[string]tone{
	"Paid": good, "Completed": good, "Applied": good, "Succeeded": good, "Delivered": good, "Balanced": good, "Resolved": good, "Running": good,
	"Shipped": busy, "Confirmed": busy, "Scheduled": busy,
	"Authorised": busy, "Held": busy, "Capturing": warn, "Releasing": warn, "Captured": good,
	"Unpaid": warn, "Pending": warn, "Open": warn, "Unsettled": warn, "Duplicate": warn, "Late": warn,
	"Voided": bad, "Failed": bad, "Dead": bad, "Differences": bad, "Mismatch": bad, "Unknown order": bad,
}

type badge struct {
	Text string
	Tone tone
}

func badgeOf(status any) badge { return badge{words(status), tones[words(status)]} }

// refundBadge says what an order's status does not about its money. It is empty if there is nothing to add.
func refundBadge(o order.Order) badge {
	switch {
	case o.Status == order.Refunded && o.AmountRefunded < o.AmountPaid && o.AllRefunded():
		return badge{Text: "Some money kept", Tone: warn}
	case o.IsPartlyPaid():
		return badge{Text: "Partly paid", Tone: warn}
	case o.Status == order.Cancelled && o.AmountRefunded < o.AmountPaid:
		return badge{Text: "Some money kept", Tone: warn}
	case o.Can(order.ActionPay) && (o.Status == order.Shipped || o.Status == order.Confirmed && o.PaymentTerms != order.OnDelivery):
		return badge{Text: "Unpaid", Tone: warn}
	case o.Status == order.Refunded && o.AmountRefunded < o.AmountPaid:
		return badge{Text: "Not refunded in full", Tone: bad}
	case o.Status == order.Refunded, o.AmountRefunded == 0, o.Can(order.ActionPay):
		return badge{}
	case o.AmountRefunded < o.AmountPaid:
		return badge{Text: "Partly refunded", Tone: warn}
	default:
		return badge{Text: "Fully refunded", Tone: warn}
	}
}

// signed shows money that comes in with a plus, and money that goes out with a minus.
func signed(minor int64, currency string) string {
	switch {
	case minor > 0:
		return "+" + web.Money(minor, currency)
	case minor < 0:
		return "−" + web.Money(-minor, currency)
	default:
		return web.Money(0, currency)
	}
}

func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", max(0, d/time.Second))
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d days", d/(24*time.Hour))
	}
}
