package gatewaytest

import (
	"net/http"
	"net/http/httptest"
	"sync"
)

// Op is a kind of call to a gateway.
type Op string

const (
	OpCreate      Op = "create"
	OpQuery       Op = "query"
	OpClose       Op = "close"
	OpCapture     Op = "capture"
	OpRefund      Op = "refund"
	OpRefundQuery Op = "refund-query"
	OpStatement   Op = "statement"
)

// Fault is what goes wrong with a call.
type Fault int

const (
	// Outage answers 503 before the call takes effect.
	Outage Fault = iota + 1
	// LostAnswer lets the call take effect, then answers 504 as a proxy would. A dropped
	// connection would not do: net/http quietly sends some requests again.
	LostAnswer
	// Stall lets the call take effect, then stays silent until the caller gives up.
	Stall
	// Refusal is the gateway's definite "no" to OpCreate, OpCapture or OpRefund, and "not ready" to
	// OpStatement where the gateway can say so.
	Refusal
	// TooMany answers 429 before the call takes effect.
	TooMany
)

// Faults scripts failures and counts calls. The zero value is ready.
type Faults struct {
	mu       sync.Mutex
	scripted map[Op]script
	calls    map[Op]int
}

type script struct {
	fault Fault
	left  int
}

// Inject makes the next calls of op go wrong, in place of any earlier script; 0 calls heals it.
func (f *Faults) Inject(op Op, fault Fault, calls int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.scripted == nil {
		f.scripted = map[Op]script{}
	}
	f.scripted[op] = script{fault, calls}
}

// Calls returns how many calls of op have arrived, failed ones included.
func (f *Faults) Calls(op Op) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls[op]
}

// Serve runs one call of op under the script. The handler words a Refusal itself.
func (f *Faults) Serve(op Op, w http.ResponseWriter, r *http.Request, handle func(w http.ResponseWriter, refuse bool)) {
	switch fault := f.next(op); fault {
	case Outage:
		http.Error(w, "upstream is down", http.StatusServiceUnavailable)
	case TooMany:
		http.Error(w, "too many requests", http.StatusTooManyRequests)
	case LostAnswer:
		handle(httptest.NewRecorder(), false)
		http.Error(w, "upstream timed out", http.StatusGatewayTimeout)
	case Stall:
		handle(httptest.NewRecorder(), false)
		<-r.Context().Done()
	default:
		handle(w, fault == Refusal)
	}
}

func (f *Faults) next(op Op) Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calls == nil {
		f.calls = map[Op]int{}
	}
	f.calls[op]++
	s := f.scripted[op]
	if s.left <= 0 {
		return 0
	}
	f.scripted[op] = script{s.fault, s.left - 1}
	return s.fault
}
