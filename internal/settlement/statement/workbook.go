package statement

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"
)

// excelize keeps a worksheet or string table beyond this size in a temporary file, and every other
// part of a workbook in memory.
const (
	sheetMemory      = 1 << 20
	maxWorkbookExtra = 16 << 20
)

// openWorkbook lists a workbook's worksheets, and leaves it to in to close the workbook.
func openWorkbook(in *input, archive *zip.Reader) ([]part, error) {
	if err := checkWorkbook(in.size, archive); err != nil {
		return nil, err
	}
	var parts []part
	err := guard(func() error {
		book, err := excelize.OpenReader(in.fromStart(), excelize.Options{
			UnzipSizeLimit:    MaxWorkbookUnpacked,
			UnzipXMLSizeLimit: sheetMemory,
		})
		if book != nil {
			in.workbook = book
		}
		if err != nil {
			return err
		}
		properties, err := book.GetWorkbookProps()
		if err != nil {
			return err
		}
		if len(book.GetSheetList()) > len(archive.File) {
			return zip.ErrFormat
		}
		for _, name := range book.GetSheetList() {
			parts = append(parts, part{
				scan:     func(d dialect, visit func(record) bool) error { return scanSheet(book, name, d.skip, visit) },
				isSheet:  true,
				from1904: properties.Date1904 != nil && *properties.Date1904,
			})
		}
		return nil
	})
	return parts, err
}

func scanSheet(book *excelize.File, name string, skip int, visit func(record) bool) error {
	var rows *excelize.Rows
	err := guard(func() (err error) {
		rows, err = book.Rows(name)
		return err
	})
	if err != nil {
		return err
	}
	defer rows.Close()
	for line := 1; ; line++ {
		var cells []string
		more := false
		err := guard(func() (err error) {
			more = rows.Next()
			if !more {
				return rows.Error()
			}
			// The values are raw, because a cell's format may hide decimals, seconds or the year.
			cells, err = rows.Columns(excelize.Options{RawCellValue: true})
			return err
		})
		switch {
		case err != nil:
			return err
		case !more:
			return nil
		case len(cells) > maxColumns:
			return tooManyColumns(line)
		case len(strings.Join(cells, "")) > MaxLineSize:
			return lineTooLong(line)
		case line > skip && !visit(record{line: line, cells: cells}):
			return nil
		}
	}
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
