package statement

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orderd/internal/errs"
)

// A source is a run of lines: delimited text or a worksheet.
type source interface {
	// next moves to the next line and returns its number, or io.EOF.
	next() (int, error)
	// split returns that line's cells, which are valid until the next call. With multiline, a quoted
	// cell may run on into the following lines.
	split(delimiter byte, multiline bool) ([]string, error)
	// unterminated reports whether the file ends within this line.
	unterminated() bool
	close()
}

// textSource splits lines itself because encoding/csv cannot bound a record, try several delimiters
// on one line, or take a bare quote as text (Alipay and WeChat Pay quote nothing) while still
// noticing a quoted cell that was cut off.
type textSource struct {
	file    io.Closer
	lines   *bufio.Scanner
	number  int
	text    string
	lastEOL bool
	cells   []string
}

func textPart(open func() (io.ReadCloser, error), text encoding.Encoding) part {
	return func() (source, error) {
		file, err := open()
		if err != nil {
			return nil, damaged(err)
		}
		decoded := transform.NewReader(&cappedReader{file, MaxSize}, unicode.BOMOverride(text.NewDecoder()))
		s := &textSource{file: file, lines: bufio.NewScanner(decoded)}
		s.lines.Buffer(nil, MaxLineSize+len("\r\n"))
		s.lines.Split(s.scanLine)
		return s, nil
	}
}

type cappedReader struct {
	file io.Reader
	left int64
}

func (r *cappedReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	if r.left -= int64(n); r.left < 0 {
		return 0, tooLarge("the archive unpacks to", MaxSize)
	}
	return n, err
}

// scanLine ends a line at LF, CRLF or CR.
func (s *textSource) scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	s.lastEOL = end >= 0
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, !atEOF && data[end] == '\r' && end+1 == len(data):
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

func (s *textSource) next() (int, error) {
	more := s.lines.Scan()
	s.number++
	switch err := s.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return 0, lineTooLong(s.number)
	case err != nil:
		return 0, damaged(err)
	case !more:
		return 0, io.EOF
	case s.number > maxLines:
		return 0, errs.New(errs.TooLarge, "the statement has more than the limit of %d lines", maxLines)
	}
	s.text = s.lines.Text()
	return s.number, nil
}

func (s *textSource) split(delimiter byte, multiline bool) ([]string, error) {
	s.cells = s.cells[:0]
	first, size := s.number, len(s.text)
	for rest, more := s.text, true; more; {
		if len(s.cells) == maxColumns {
			return nil, tooManyColumns(first)
		}
		if quoted, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); ok {
			end := closingQuote(quoted)
			if end < 0 && multiline {
				var err error
				if quoted, err = s.readToClosingQuote(quoted, first, &size); err != nil {
					return nil, err
				}
				end = closingQuote(quoted)
			}
			if end >= 0 {
				stray, after, found := strings.Cut(quoted[end+1:], string(delimiter))
				if strings.TrimSpace(stray) == "" {
					s.cells = append(s.cells, strings.ReplaceAll(quoted[:end], `""`, `"`))
					rest, more = after, found
					continue
				}
			}
			if s.number != first {
				return nil, unclosedQuote(first)
			}
		}
		var cell string
		cell, rest, more = strings.Cut(rest, string(delimiter))
		s.cells = append(s.cells, cell)
	}
	return s.cells, nil
}

// readToClosingQuote adds lines to an open quoted cell, and their length to the record's size.
func (s *textSource) readToClosingQuote(start string, first int, size *int) (string, error) {
	lines := []string{start}
	for closed := false; !closed; closed = closingQuote(s.text) >= 0 {
		_, err := s.next()
		if *size += len(s.text) + 1; errors.Is(err, io.EOF) || *size > MaxLineSize {
			return "", unclosedQuote(first)
		}
		if err != nil {
			return "", err
		}
		lines = append(lines, s.text)
	}
	return strings.Join(lines, "\n"), nil
}

// closingQuote returns the index of the first quote that is not doubled, or -1.
func closingQuote(text string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			if !strings.HasPrefix(text[i+1:], `"`) {
				return i
			}
			i++
		}
	}
	return -1
}

func (s *textSource) unterminated() bool { return !s.lastEOL }

func (s *textSource) close() { _ = s.file.Close() }

func unclosedQuote(line int) error {
	return errs.Invalid("line %d: a quote opens and does not close; the file is cut short or damaged", line)
}

func lineTooLong(line int) error {
	return errs.New(errs.TooLarge, "line %d: longer than the limit of %d KiB", line, MaxLineSize>>10)
}

func tooManyColumns(line int) error {
	return errs.New(errs.TooLarge, "line %d: more than the limit of %d columns", line, maxColumns)
}
