package console

import (
	"errors"
	"io"
	"io/fs"
	"mime/multipart"
	"net/url"
	"strconv"
	"time"

	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/settlement"
)

const (
	uploadTimeout  = 10 * time.Minute
	uploadPartsMax = 8
	fieldBytesMax  = 1 << 10
)

func (r *request) showSettlements() error {
	list, err := settlement.List(r.ctx, r.DB, settlement.Day{}, r.page())
	if err != nil {
		return err
	}
	return render(r, "settlements", "Settlements", struct {
		db.List[settlement.Day]
		Gateways  []string
		Yesterday string
	}{list, r.Settlements.Gateways(), r.today().AddDate(0, 0, -1).Format(time.DateOnly)})
}

func (r *request) showSettlement() error {
	report, err := settlement.Get(r.ctx, r.DB, r.http.Param("gateway"), r.http.Param("date"), r.page())
	if err != nil {
		return err
	}
	return render(r, "settlement", report.Day.Gateway+", "+report.Day.Date, struct {
		Day settlement.Day
		db.List[settlement.Difference]
	}{report.Day, report.Differences})
}

func (r *request) runSettlement() error {
	r.allow(uploadTimeout + settlement.RunTimeout)
	spool, err := settlement.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	run := settlement.Request{Actor: r.actor(), RefuseAnotherDay: true}
	if run.File, err = r.readUpload(spool); err != nil {
		return err
	}
	run.Gateway, run.Date = r.field("gateway"), r.field("date")
	return r.onceOutside(home+"/settlements", func() (string, error) {
		report, err := r.Settlements.Run(r.ctx, run)
		return home + "/settlements/" + url.PathEscape(report.Day.Gateway) + "/" + report.Day.Date + "?done=settled", err
	})
}

// readUpload reads the form's fields, and spools its file if it has one.
func (r *request) readUpload(spool *settlement.Spool) (file *io.SectionReader, err error) {
	parts, err := r.http.Request().MultipartReader()
	for range uploadPartsMax {
		var part *multipart.Part
		if err == nil {
			part, err = parts.NextPart()
		}
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped one means that the form was cut short
			return file, nil
		case err != nil:
			return nil, errs.Invalid("the upload could not be read").Because(err)
		case part.FileName() == "":
			var value []byte
			value, err = io.ReadAll(io.LimitReader(part, fieldBytesMax))
			r.typed.Set(part.FormName(), string(value))
		case file == nil:
			var size int64
			size, err = io.Copy(spool, part)
			if _, diskFailed := errors.AsType[*fs.PathError](err); diskFailed || errs.Definite(err) {
				return nil, err
			}
			file = spool.File()
			r.typed.Set("file", part.FileName()+" "+strconv.FormatInt(size, 10))
		}
	}
	return nil, errs.Invalid("the form has too many fields")
}
