package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// partners are the gateway and the webhook receiver. They get signed requests, as from orderd.
type partners struct {
	gatewayURL, receiverURL string
	signer                  *standardwebhooks.Webhook
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

func (p partners) openAttempt(a attempt) (payURL string, err error) {
	body, err := json.Marshal(a)
	if err != nil {
		return "", err
	}
	answer, err := p.send(http.MethodPut, p.gatewayURL+"/attempts/"+a.AttemptNo, uuid.NewString(), body)
	if err != nil {
		return "", err
	}
	err = json.Unmarshal(answer, &a)
	return a.PayURL, err
}

type event struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	CreatedAt time.Time `json:"created_at"`
	Data      order     `json:"data"`
}

// announce posts an event once, in the background. It is not stored, so a crash or a failure loses it.
func (p partners) announce(eventType string, o order) {
	if p.receiverURL == "" {
		return
	}
	e := event{ID: uuid.NewString(), Type: eventType, CreatedAt: time.Now(), Data: o}
	go func() {
		body, _ := json.Marshal(e) // An event always encodes.
		if _, err := p.send(http.MethodPost, p.receiverURL, e.ID, body); err != nil {
			log.Print(err)
		}
	}()
}

func (p partners) send(method, url, id string, body []byte) ([]byte, error) {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, _ := p.signer.Sign(id, now, body) // An HMAC cannot fail.
	request.Header = http.Header{
		"Content-Type":      {"application/json"},
		"Webhook-Id":        {id},
		"Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)},
		"Webhook-Signature": {signature},
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
