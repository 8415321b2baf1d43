package demo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"orderd/api"
	"orderd/internal/shop/storm"
)

const (
	copies   = storm.Copies
	patience = 30 * time.Second
)

// request is one call. url is a path of the instance, or a whole address.
type request struct {
	method, url, body string
	header            http.Header
}

func post(url, body string, header ...string) request {
	r := request{method: http.MethodPost, url: url, body: body, header: http.Header{}}
	for i := 0; i < len(header); i += 2 {
		r.header.Set(header[i], header[i+1])
	}
	return r
}

func (r request) as(method string) request {
	r.method = method
	return r
}

// outcome is what became of a request. A failure has no status.
type outcome struct {
	status    int
	stoppedBy string
	body      []byte
}

func (s *stage) send(r request) outcome {
	if strings.HasPrefix(r.url, "/") {
		r.url = s.URL() + r.url
	}
	call, err := http.NewRequestWithContext(s.ctx, r.method, r.url, strings.NewReader(r.body))
	if err != nil {
		return outcome{body: []byte(err.Error())}
	}
	call.Header = r.header.Clone()
	call.Header.Set("Authorization", "Bearer "+s.AdminKey)
	response, err := s.Site.Client.Do(call)
	if err != nil {
		return outcome{body: []byte(err.Error())}
	}
	defer response.Body.Close()
	o := outcome{status: response.StatusCode}
	o.body, _ = io.ReadAll(response.Body)
	var problem api.Problem
	if o.status == http.StatusConflict {
		_ = json.Unmarshal(o.body, &problem)
	}
	o.stoppedBy = cmp.Or(response.Header.Get("Idempotency-Layer"), string(problem.Code))
	return o
}

// setUp sends requests that must succeed, in turn, and decodes the answer to the last one.
func setUp[Answer any](s *stage, requests ...request) (answer Answer, err error) {
	var last outcome
	for _, r := range requests {
		if last = s.send(r); last.status == 0 || last.status >= http.StatusBadRequest {
			return answer, fmt.Errorf("%s %s: %d %s", r.method, r.url, last.status, last.body)
		}
	}
	err = json.Unmarshal(last.body, &answer)
	return answer, err
}

// race releases so many tries at one moment, and tallies what stopped them.
func race(what string, tries int, try func(i int) outcome) row {
	r := row{what: what, sent: tries, stopped: map[string]int{}}
	for _, o := range storm.AtOnce(tries, try) {
		if o.stoppedBy != "" {
			r.stopped[o.stoppedBy]++
		} else if o.status == 0 || o.status >= http.StatusBadRequest {
			r.errors++
		}
	}
	return r
}

// repeat storms with copies of one request.
func (s *stage) repeat(what string, r request) row {
	return race(what, copies, func(int) outcome { return s.send(r) })
}

// count completes a row from the database. It gives background work time to make the effects.
func (s *stage) count(r row, wanted int, noun, from string) (row, error) {
	r.wanted, r.noun = wanted, noun
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		err := s.DB.Read(s.ctx).Raw("SELECT COUNT(*) FROM " + from).Scan(&r.effects).Error
		if err != nil {
			return r, err
		}
		if r.effects >= wanted || time.Now().After(deadline) {
			return r, nil
		}
	}
}
