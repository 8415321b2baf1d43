package apptest

import (
	"crypto/rand"
	"maps"
	"net/http"

	"orderd/api"
)

// KeyHeader is the name of the idempotency key's header.
const KeyHeader = "Idempotency-Key"

// NewOrder is a request for an order of 100.00 CNY, with any fields replaced or added.
func NewOrder(fields ...Object) Object {
	body := Object{"customer_id": "c-7", "currency": "CNY", "items": []Object{{"name": "Oolong", "unit_amount": 5000, "quantity": 2}}}
	for _, more := range fields {
		maps.Copy(body, more)
	}
	return body
}

// Keyed posts under a new idempotency key.
func (c *Client) Keyed(path string, body any) Reply {
	return c.Post(path, body, KeyHeader, rand.Text())
}

// Create makes a NewOrder.
func (c *Client) Create(fields ...Object) api.Order {
	c.t.Helper()
	return Decode[api.Order](c.Keyed("/api/orders", NewOrder(fields...)).Is(http.StatusCreated))
}

// Order reads an order.
func (c *Client) Order(orderNo string) api.Order {
	c.t.Helper()
	return Decode[api.Order](c.Get("/api/orders/" + orderNo).Is(http.StatusOK))
}

// Attempt starts paying an order on the custom gateway.
func (c *Client) Attempt(orderNo string) api.Attempt {
	c.t.Helper()
	return Decode[api.Attempt](c.Post("/api/orders/"+orderNo+"/attempts", Object{"gateway": "custom"}).Is(http.StatusCreated))
}

// Pay books what is due at the provider, without an attempt, and delivers the callback.
func (d *Deployment) Pay(o api.Order) (payNo string) {
	d.t.Helper()
	payNo, callback := d.Provider.PayOutside(o.OrderNo, o.Amount-o.CreditAmount, o.Currency)
	d.Callback(callback).Is(http.StatusOK)
	return payNo
}

// AwaitStatus waits for background work to bring an order to a status.
func (d *Deployment) AwaitStatus(orderNo string, status api.OrderStatus) api.Order {
	d.t.Helper()
	d.Await("the order is "+string(status), func() bool { return d.Order(orderNo).Status == status })
	return d.Order(orderNo)
}

// Stock makes a product of 9.00 CNY with so many units.
func (c *Client) Stock(sku string, units int) {
	c.t.Helper()
	c.Do(http.MethodPut, "/api/products/"+sku, Object{"name": "A " + sku, "unit_amount": 900, "currency": "CNY"}).Is(http.StatusOK)
	c.Keyed("/api/products/"+sku+"/movements", Object{"quantity": units}).Is(http.StatusCreated)
}

// Customer returns a client with a customer's token that has every scope.
func (c *Client) Customer(customerID string) *Client {
	c.t.Helper()
	wanted := Object{"customer_id": customerID, "scopes": []string{"read", "pay", "order", "metadata"}}
	return c.As(Decode[api.Token](c.Post("/api/customer-tokens", wanted).Is(http.StatusCreated)).Token)
}
