package main

import (
	"bufio"
	"log/slog"
	"os"
	"sync"
	"time"
)

// logDelay is how long a line may wait for others, and so the most of the log that a kill -9 loses.
const logDelay = 20 * time.Millisecond

// standardError saves a busy instance one system call a request.
var standardError = &lineBuffer{lines: bufio.NewWriterSize(os.Stderr, 64<<10)}

type lineBuffer struct {
	mu    sync.Mutex
	lines *bufio.Writer
}

func (b *lineBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(line) > b.lines.Available() {
		_ = b.lines.Flush() // No line may be split between two writes.
	}
	if b.lines.Buffered() == 0 {
		time.AfterFunc(logDelay, b.flush)
	}
	return b.lines.Write(line)
}

func (b *lineBuffer) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lines.Flush() != nil {
		b.lines.Reset(os.Stderr) // Otherwise one full disk would end the log for good.
	}
}

func newLog(level slog.Level) *slog.Logger {
	return slog.New(slog.NewJSONHandler(standardError, &slog.HandlerOptions{Level: level}))
}
