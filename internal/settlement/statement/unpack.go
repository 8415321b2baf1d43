package statement

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"

	"golang.org/x/text/encoding"

	"orderd/internal/platform/errs"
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
	counting   bool // It is off while looking ahead.
	failure    error
	workbook   io.Closer
}

func (in *input) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= in.size { // A damaged archive can point anywhere.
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

func (in *input) close() {
	if in.workbook != nil {
		_ = in.workbook.Close() // It only removes temporary files.
	}
}

// A part is something that may hold the table: the file, an archive's entry or a worksheet.
type part struct {
	// scan shows visit each line from the top, until it returns false. It can be called again.
	scan     func(d dialect, visit func(record) bool) error
	isSheet  bool
	from1904 bool // Its date cells count from 1904, as on old Macs.
}

// A dialect says how to split text into records.
type dialect struct {
	skip      int // So many lines at the top are skipped.
	delimiter string
	multiline bool // A quoted cell may hold line breaks.
}

type record struct {
	line         int
	cells        []string
	unterminated bool // The file ends within it.
}

// unpack lists the parts of a file, which it knows by its first bytes.
func unpack(in *input, text encoding.Encoding) ([]part, error) {
	magic := make([]byte, 4)
	_, _ = in.ReadAt(magic, 0) // A shorter file is text, and in keeps any failure.
	open := func() (io.ReadCloser, error) { return io.NopCloser(in.fromStart()), nil }
	switch {
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return unzip(in, text)
	case bytes.HasPrefix(magic, []byte("\xd0\xcf\x11\xe0")):
		return nil, errs.Invalid("the statement is an .xls or password-protected workbook: save it as .xlsx or CSV, without a password")
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		open = func() (io.ReadCloser, error) { return gzip.NewReader(bufio.NewReaderSize(in.fromStart(), 32<<10)) }
	}
	return []part{textPart(open, text)}, nil
}

func unzip(in *input, text encoding.Encoding) ([]part, error) {
	// The index is loaded whole, so its size is limited while it is read.
	budget := &budgetReader{in, maxArchiveIndex}
	archive, err := zip.NewReader(budget, in.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged(err)
	}
	budget.left = 1 << 62
	if len(archive.File) > maxArchiveEntries {
		return nil, errs.New(errs.TooLarge, "the archive holds more than the limit of %d files", maxArchiveEntries)
	}
	var unpacked uint64 // archive/zip fails an entry that outgrows its stated size.
	var parts []part
	isWorkbook := false
	for _, entry := range archive.File {
		if unpacked += min(entry.UncompressedSize64, MaxSize+1); unpacked > MaxSize {
			return nil, tooLarge("the archive unpacks to", MaxSize)
		}
		if entry.Flags&1 != 0 {
			return nil, errs.Invalid("the archive has a password: unpack it first")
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
	if len(parts) == 0 {
		return nil, errs.Invalid("the archive holds no CSV file")
	}
	return parts, nil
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

// damaged turns an unpacker's error into a refusal.
func damaged(err error) error {
	if refusal, ok := errors.AsType[*errs.Error](err); ok {
		return refusal
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge("the archive unpacks to", MaxSize)
	}
	return errs.Invalid("the archive or workbook is damaged or cut short: download it again").Because(err)
}
