package gatewaytest

import "time"

// Now is the time that the books would give an entry, which Backdate moves.
func (l *Ledger) Now() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.now()
}
