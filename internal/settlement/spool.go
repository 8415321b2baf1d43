package settlement

import (
	"fmt"
	"io"
	"os"

	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

// Spool keeps a statement in a temporary file while it is settled, for it is read more than once.
type Spool struct {
	file *os.File
	size int64
	grew func()
}

// NewSpool returns an empty spool, which the caller must close.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "orderd-statement-*")
	if err != nil {
		return nil, fmt.Errorf("make room for the statement: %w", err)
	}
	_ = os.Remove(file.Name()) // Where that works on an open file, not even a crash leaves it behind.
	return &Spool{file: file, grew: func() {}}, nil
}

// Write refuses what is beyond the limit of a statement's size.
func (s *Spool) Write(p []byte) (int, error) {
	if s.size+int64(len(p)) > statement.MaxSize {
		return 0, errs.New(errs.TooLarge, "the statement is more than the limit of %d MiB", statement.MaxSize>>20)
	}
	n, err := s.file.Write(p)
	s.size += int64(n)
	s.grew()
	return n, err
}

// File returns what was written, for Request.File.
func (s *Spool) File() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

// Close discards the statement.
func (s *Spool) Close() error {
	defer os.Remove(s.file.Name())
	return s.file.Close()
}
