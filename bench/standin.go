package main

import (
	"encoding/json"
	"net"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	receiverPath = "/webhooks"
	gatewayPath  = "/gateway"
)

// standIn is the shop's webhook receiver and its payment gateway, on loopback. It answers at once.
type standIn struct {
	url      string
	listener net.Listener

	mu       sync.Mutex
	seen     map[string]bool // This holds the ids of events.
	arrivals []arrival
}

// arrival is an event's first delivery. Its created_at is stamped just before its commit.
type arrival struct{ createdAt, at time.Time }

func startStandIn() (*standIn, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &standIn{url: "http://" + listener.Addr().String(), listener: listener, seen: map[string]bool{}}
	go func() { _ = fasthttp.Serve(listener, s.answer) }() // If it fails, the webhooks are missed, which fails the run.
	return s, nil
}

func (s *standIn) answer(c *fasthttp.RequestCtx) {
	switch {
	case string(c.Path()) == receiverPath:
		s.receive(c)
	case c.IsPut():
		c.SuccessString("application/json", `{"pay_url":"`+s.url+`/pay"}`)
	case c.IsGet():
		c.SuccessString("application/json", `{"status":"pending"}`)
	default:
		c.SuccessString("application/json", `{"status":"closed"}`)
	}
}

func (s *standIn) receive(c *fasthttp.RequestCtx) {
	var event struct {
		ID        string    `json:"id"`
		CreatedAt time.Time `json:"created_at"`
	}
	if err := json.Unmarshal(c.PostBody(), &event); err != nil {
		c.Error(err.Error(), fasthttp.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.seen[event.ID] {
		s.seen[event.ID] = true
		s.arrivals = append(s.arrivals, arrival{createdAt: event.CreatedAt, at: time.Now()})
	}
}

// received returns the arrivals so far, oldest first.
func (s *standIn) received() []arrival {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.arrivals
}
