package statement

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding"

	"orderd/internal/errs"
)

const (
	maxArchiveEntries = 200
	maxArchiveIndex   = 1 << 20
)

// input is the caller's file. It reports progress, and remembers a failed read so that a bad disk
// is not blamed on the statement.
type input struct {
	file       io.ReaderAt
	size, done int64
	progress   func(done, total int64)
	counting   bool // off while looking ahead
	failure    error
}

func (in *input) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= in.size { // a damaged archive can point anywhere
		return 0, io.EOF
	}
	n, err := in.file.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		in.failure = err
	}
	if in.counting {
		in.advance(int64(n))
	}
	return n, err
}

func (in *input) advance(n int64) {
	in.done = min(in.done+n, in.size)
	if in.progress != nil {
		in.progress(in.done, in.size)
	}
}

func (in *input) fromStart() io.Reader { return io.NewSectionReader(in, 0, in.size) }

// A part is something that may hold the table: the file, an archive's entry or a worksheet.
// It can be opened again, to look ahead.
type part func() (source, error)

// unpack lists the parts of a file, which it knows by its first bytes.
func unpack(in *input, text encoding.Encoding) (parts []part, release func(), err error) {
	magic := make([]byte, 4)
	_, _ = in.ReadAt(magic, 0) // a shorter file is text, and in keeps any failure
	open := func() (io.ReadCloser, error) { return io.NopCloser(in.fromStart()), nil }
	switch {
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return unzip(in, text)
	case bytes.HasPrefix(magic, []byte("\xd0\xcf\x11\xe0")):
		return nil, nil, errs.Invalid("the statement is an .xls or password-protected workbook: save it as .xlsx or CSV, without a password")
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		open = func() (io.ReadCloser, error) { return gzip.NewReader(bufio.NewReaderSize(in.fromStart(), 32<<10)) }
	}
	return []part{textPart(open, text)}, func() {}, nil
}

func unzip(in *input, text encoding.Encoding) (parts []part, release func(), err error) {
	// The index is loaded whole, so its size is limited while it is read.
	budget := &budgetReader{in, maxArchiveIndex}
	archive, err := zip.NewReader(budget, in.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, nil, damaged(err)
	}
	budget.left = 1 << 62
	if len(archive.File) > maxArchiveEntries {
		return nil, nil, errs.New(errs.TooLarge, "the archive holds more than the limit of %d files", maxArchiveEntries)
	}
	var unpacked uint64 // archive/zip fails an entry that outgrows its stated size
	isWorkbook := false
	for _, entry := range archive.File {
		if unpacked += min(entry.UncompressedSize64, MaxSize+1); unpacked > MaxSize {
			return nil, nil, tooLarge("the archive unpacks to", MaxSize)
		}
		if entry.Flags&1 != 0 {
			return nil, nil, errs.Invalid("the archive has a password: unpack it first")
		}
		isWorkbook = isWorkbook || entry.Name == "[Content_Types].xml"
		switch strings.ToLower(path.Ext(entry.Name)) {
		case ".csv", ".tsv", ".txt":
			if !strings.HasPrefix(entry.Name, "__MACOSX/") {
				parts = append(parts, textPart(entry.Open, text))
			}
		}
	}
	if isWorkbook {
		return openWorkbook(in, archive)
	}
	return parts, func() {}, nil
}

type budgetReader struct {
	file io.ReaderAt
	left int64
}

func (r *budgetReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, tooLarge("the archive's index is", maxArchiveIndex)
	}
	return r.file.ReadAt(p, offset)
}

// choosePart finds the one part that has the layout's header. Going by content rather than by name
// passes over Alipay's summary file and a workbook's notes alike.
func choosePart(parts []part, layout *layout) (part, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	var chosen part
	nearest := &noHeader{refusal: errs.Invalid("the archive holds no CSV file"), known: -1}
	for _, part := range parts {
		cursor, err := openCursor(part, layout)
		if miss, ok := errors.AsType[*noHeader](err); ok {
			if miss.known > nearest.known {
				nearest = miss
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		cursor.source.close()
		if chosen != nil {
			return nil, errs.Invalid("more than one file or worksheet in here is a statement: keep one")
		}
		chosen = part
	}
	if chosen == nil {
		return nil, nearest
	}
	return chosen, nil
}

// damaged turns an unpacker's error into a refusal.
func damaged(err error) error {
	if refusal, ok := errors.AsType[*errs.Error](err); ok {
		return refusal
	}
	return errs.Invalid("the archive or workbook is damaged or cut short: download it again").Because(err)
}
