package statement

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orderd/internal/platform/errs"
)

// textPart reads delimited text. It does not use encoding/csv, which cannot bound a record, nor take
// a bare quote as text (Alipay and WeChat Pay quote nothing) while noticing a quoted cell that was cut off.
func textPart(open func() (io.ReadCloser, error), usual encoding.Encoding) part {
	return part{scan: func(d dialect, visit func(record) bool) error {
		file, err := open()
		if err != nil {
			return damaged(err)
		}
		defer file.Close()
		lines := &lineScanner{Scanner: bufio.NewScanner(decode(http.MaxBytesReader(nil, file, MaxSize), usual))}
		lines.Buffer(nil, MaxLineSize+len("\r\n"))
		lines.Split(lines.cutLine)
		for lines.next() {
			if lines.number <= d.skip {
				continue
			}
			r := record{line: lines.number}
			r.cells = lines.cells(d)
			r.unterminated = lines.unterminated
			if lines.err != nil {
				return lines.err
			}
			if len(r.cells) > maxColumns {
				return tooManyColumns(r.line)
			}
			if !visit(r) {
				return nil
			}
		}
		return lines.err
	}}
}

// decode reads a file in the gateway's usual encoding, unless an editor has saved it as Unicode.
func decode(file io.Reader, usual encoding.Encoding) io.Reader {
	buffered := bufio.NewReader(file)
	start, _ := buffered.Peek(1024) // A shorter file is fine, and after a failure the next read fails too.
	if _, name, _ := charset.DetermineEncoding(start, ""); name == "utf-8" {
		usual = unicode.UTF8
	}
	return transform.NewReader(buffered, unicode.BOMOverride(usual.NewDecoder()))
}

type lineScanner struct {
	*bufio.Scanner
	number          int
	unterminated    bool // The file ends within this line.
	firstLine, size int  // They describe the current record, which may span lines.
	err             error
}

// cutLine ends a line at LF, CRLF or CR.
func (s *lineScanner) cutLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	s.unterminated = end < 0
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, !atEOF && data[end] == '\r' && end+1 == len(data):
		return 0, nil, nil // More data is needed.
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

func (s *lineScanner) next() bool {
	more := s.Scan()
	s.number++
	switch err := s.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		s.err = lineTooLong(s.number)
	case err != nil:
		s.err = damaged(err)
	case more && s.number > maxLines:
		s.err = errs.New(errs.TooLarge, "the statement has more than the limit of %d lines", maxLines)
	}
	return more && s.err == nil
}

// cells splits the current line, and takes in further lines while a quoted cell is open.
func (s *lineScanner) cells(d dialect) []string {
	s.firstLine, s.size = s.number, len(s.Bytes())
	rest, more := s.Text(), true
	cells := make([]string, 0, strings.Count(rest, d.delimiter)+1)
	for more && s.err == nil {
		var cell string
		cell, rest, more = s.cutCell(rest, d)
		cells = append(cells, cell)
	}
	return cells
}

// cutCell is strings.Cut for a cell that may be quoted.
func (s *lineScanner) cutCell(text string, d dialect) (cell, rest string, more bool) {
	quoted, isQuoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`)
	if !isQuoted {
		return strings.Cut(text, d.delimiter)
	}
	lines := []string{quoted}
	for d.multiline && closingQuote(lines[len(lines)-1]) < 0 {
		if s.size > MaxLineSize || !s.next() {
			s.refuseOpenQuote()
			return "", "", false
		}
		lines = append(lines, s.Text())
		s.size += len(s.Bytes()) + 1
	}
	quoted = strings.Join(lines, "\n")
	end := closingQuote(quoted)
	stray, rest, more := strings.Cut(quoted[end+1:], d.delimiter)
	if end >= 0 && strings.TrimSpace(stray) == "" {
		return strings.ReplaceAll(quoted[:end], `""`, `"`), rest, more
	}
	if s.number != s.firstLine {
		s.refuseOpenQuote()
	}
	return strings.Cut(text, d.delimiter) // No quote ends the cell, so the opening one is part of its text.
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

func (s *lineScanner) refuseOpenQuote() {
	if s.err == nil {
		s.err = errs.Invalid("line %d: a quote opens and does not close; the file is cut short or damaged", s.firstLine)
	}
}

func lineTooLong(line int) error {
	return errs.New(errs.TooLarge, "line %d: longer than the limit of %d KiB", line, MaxLineSize>>10)
}

func tooManyColumns(line int) error {
	return errs.New(errs.TooLarge, "line %d: more than the limit of %d columns", line, maxColumns)
}
