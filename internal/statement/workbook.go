package statement

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// excelize keeps a worksheet or string table beyond this size in a temporary file, and every other
// part of a workbook in memory.
const (
	sheetMemory      = 1 << 20
	maxWorkbookExtra = 16 << 20
)

// The day that a date cell counts from, in each of Excel's two date systems.
var (
	epoch1900 = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	epoch1904 = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
)

func openWorkbook(in *input, archive *zip.Reader) (parts []part, release func(), err error) {
	if err := checkWorkbook(in.size, archive); err != nil {
		return nil, nil, err
	}
	var book *excelize.File
	release = func() {
		if book != nil {
			_ = book.Close()
		}
	}
	err = guard(func() (err error) {
		// Raw values, because a cell's format may hide decimals, seconds or the year.
		book, err = excelize.OpenReader(in.fromStart(), excelize.Options{
			RawCellValue: true, UnzipSizeLimit: MaxWorkbookUnpacked, UnzipXMLSizeLimit: sheetMemory,
		})
		if err != nil {
			return err
		}
		properties, err := book.GetWorkbookProps()
		epoch := epoch1900
		if properties.Date1904 != nil && *properties.Date1904 {
			epoch = epoch1904
		}
		sheets := book.GetSheetList()
		if len(sheets) > len(archive.File) {
			return zip.ErrFormat
		}
		for _, name := range sheets {
			parts = append(parts, func() (source, error) {
				sheet := &sheetSource{epoch: epoch}
				return sheet, guard(func() (err error) {
					sheet.rows, err = book.Rows(name)
					return err
				})
			})
		}
		return err
	})
	if err != nil {
		release()
		return nil, nil, err
	}
	return parts, release, nil
}

func checkWorkbook(size int64, archive *zip.Reader) error {
	if size > MaxWorkbookSize {
		return tooLarge("the workbook is", MaxWorkbookSize)
	}
	var unpacked, extra uint64
	var sheets []*zip.File
	for _, entry := range archive.File {
		unpacked += entry.UncompressedSize64
		if name := strings.ToLower(entry.Name); strings.HasPrefix(name, "xl/worksheets/sheet") {
			sheets = append(sheets, entry)
		} else if name != "xl/sharedstrings.xml" {
			extra += entry.UncompressedSize64
		}
	}
	if unpacked > MaxWorkbookUnpacked {
		return tooLarge("the workbook unpacks to", MaxWorkbookUnpacked)
	}
	if extra > maxWorkbookExtra {
		return tooLarge("the workbook's pictures, styles and other extras unpack to", maxWorkbookExtra)
	}
	for _, sheet := range sheets {
		if err := checkSheetEnds(sheet); err != nil {
			return damaged(err)
		}
	}
	return nil
}

// checkSheetEnds is needed because excelize reads a worksheet that breaks off as a shorter one.
func checkSheetEnds(entry *zip.File) error {
	sheet, err := entry.Open()
	if err != nil {
		return err
	}
	defer sheet.Close()
	if _, err := io.CopyN(io.Discard, sheet, int64(entry.UncompressedSize64)-256); err != nil {
		return err
	}
	tail, err := io.ReadAll(sheet)
	if err == nil && !bytes.Contains(tail, []byte("worksheet>")) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// guard runs a call into excelize, and makes its error or panic a refusal.
func guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("excelize: %v", cause)
		}
		if err != nil {
			err = damaged(err)
		}
	}()
	return call()
}

type sheetSource struct {
	rows   *excelize.Rows
	epoch  time.Time
	number int
	cells  []string
}

func (s *sheetSource) next() (int, error) {
	more := false
	err := guard(func() (err error) {
		if more = s.rows.Next(); more {
			s.cells, err = s.rows.Columns(excelize.Options{RawCellValue: true})
		}
		return cmp.Or(err, s.rows.Error())
	})
	s.number++
	size := 0
	for _, cell := range s.cells {
		size += len(cell)
	}
	switch {
	case err != nil:
		return 0, err
	case !more:
		return 0, io.EOF
	case len(s.cells) > maxColumns:
		return 0, tooManyColumns(s.number)
	case size > MaxLineSize:
		return 0, lineTooLong(s.number)
	}
	return s.number, nil
}

func (s *sheetSource) split(byte, bool) ([]string, error) { return s.cells, nil }

func (s *sheetSource) unterminated() bool { return false }

func (s *sheetSource) close() { _ = s.rows.Close() }
