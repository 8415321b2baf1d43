package console_test

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/testenv"
)

func whileRedisIsDown(t *testing.T, browser *rod.Browser) {
	redis := gatewaytest.Must(url.Parse(testenv.RedisURL(t)))
	line := startLine(t, redis.Host)
	redis.Host = line.addr
	d := apptest.Start(t, apptest.Env{"ORDERD_REDIS": redis.String(), "ORDERD_RETRY_BASE": "1h"})
	addOperator(t, d, "support", auth.Admin)
	operator, buyer, o := newTab(t, browser), newTab(t, browser), d.Create()
	page := d.App().URL() + "/console/orders/" + o.OrderNo
	operator.signIn(d.App().URL(), "support", password)
	operator.open(page + "/note")

	line.setCut(true)
	operator.fill("[name=text]", "Rang the customer")
	operator.send()
	operator.shows("[role=alert]", "Redis")
	assert.Equal(t, "Rang the customer", operator.value("[name=text]"))
	assert.Zero(t, d.Count("order_notes"))

	buyer.open(o.CheckoutURL)
	buyer.follow(`[value="custom qr"]`)
	buyer.shows("svg.qr", "")
	_, _, err := d.Provider.Pay(d.Provider.Books().Attempts[0].AttemptNo)
	require.NoError(t, err)
	buyer.reload()
	buyer.shows("h1", "Payment received")

	operator.open(page)
	operator.shows("h1", "Paid")
	operator.openForm("note")
	operator.shows(".message", "Forms need Redis")
	operator.fitsAPhone("no-redis")
	line.setCut(false)
}

func whileMySQLIsDown(t *testing.T, browser *rod.Browser) {
	database := gatewaytest.Must(mysql.ParseDSN(testenv.MySQL(t)))
	line := startLine(t, database.Addr)
	database.Addr = line.addr
	d := apptest.Start(t, apptest.Env{"ORDERD_MYSQL": database.FormatDSN(), "ORDERD_SUPPORT_URL": "mailto:help@shop.example"})
	addOperator(t, d, "support", auth.Admin)
	operator, buyer, o := newTab(t, browser), newTab(t, browser), d.Create()
	d.Pay(o)
	operator.signIn(d.App().URL(), "support", password)
	operator.open(d.App().URL() + "/console/orders/" + o.OrderNo + "/refund")

	line.setCut(true)
	buyer.open(o.CheckoutURL)
	buyer.shows("main", "If you have paid, do not pay again")
	buyer.shows("footer a", "Get help")
	buyer.fitsAPhone("checkout-no-mysql")
	operator.fill("[name=amount]", "10")
	operator.send()
	operator.shows("[role=alert]", "The database is not answering")
	operator.shows("main", "Reload this page to send it again")
	operator.fitsAPhone("no-mysql")

	line.setCut(false)
	buyer.shows("h1", "Payment received")
	operator.reload()
	operator.shows("#refunds", "10.00 CNY")
	assert.Equal(t, 1, d.Count("refunds"))
}

// line is a TCP proxy that can be cut, so that a server which other tests share is down for one of them.
type line struct {
	addr string

	mu    sync.Mutex
	cut   bool
	conns []net.Conn
}

func startLine(t *testing.T, server string) *line {
	listener := gatewaytest.Must(net.Listen("tcp", "127.0.0.1:0"))
	l := &line{addr: listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		l.setCut(true)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if !l.connect(client, server) {
				_ = client.Close()
			}
		}
	}()
	return l
}

func (l *line) connect(client net.Conn, address string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		return false
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return false
	}
	l.conns = append(l.conns, client, server)
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pump(client, server)
	go pump(server, client)
	return true
}

func (l *line) setCut(cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = cut
	for _, conn := range l.conns {
		_ = conn.Close()
	}
	l.conns = nil
}
