package httpapi

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/reply"
	"orderd/internal/settlement"
	"orderd/internal/statement"
)

const differencesPerAnswer = 1000

var errNotRunYet = errors.New("the key has no answer yet")

func (s *Server) ListSettlements(c echo.Context, params api.ListSettlementsParams) error {
	if err := checkEnum("status", params.Status); err != nil {
		return err
	}
	like := settlement.Day{Gateway: params.Gateway, Status: params.Status}
	list, err := settlement.List(ctxOf(c), s.DB, like, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, settlement.Day.View, list, err)
}

func (s *Server) GetSettlement(c echo.Context, gateway, date string, params api.GetSettlementParams) error {
	report, err := settlement.Get(ctxOf(c), s.DB, gateway, date, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	if err != nil {
		return err
	}
	return show(c, report.View())
}

// RunSettlement spans many transactions and is safe to repeat, so its key is stored after it.
func (s *Server) RunSettlement(c echo.Context, _ api.RunSettlementParams) error {
	ctx, cancel := reply.LongContext(c, settlement.RunTimeout)
	defer cancel()
	spool, err := settlement.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	order, err := readSettlementOrder(c, spool)
	if err != nil {
		return err
	}
	key, err := keyed(c, "settlement.run", keyOptional, order)
	if err != nil {
		return err
	}
	if a, err := s.Records.Recall(ctx, key, errNotRunYet); !errors.Is(err, errNotRunYet) {
		return s.send(c, a, err)
	}
	request := settlement.Request{Gateway: order.Gateway, Date: order.Date, Actor: callerOf(c).Actor}
	if order.FileHash != nil {
		request.File = spool.File()
	}
	report, err := s.Settlement.Run(ctx, request)
	if err != nil {
		return err
	}
	view := report.First(differencesPerAnswer).View()
	a, err := s.Records.Do(ctx, key, func(*db.Tx) (answer, error) {
		return made(http.StatusOK, view, "settlement:"+order.Gateway+"/"+order.Date, true, ""), nil
	})
	return s.send(c, a, err)
}

// settlementOrder is all that makes two requests for a run the same.
type settlementOrder struct {
	api.NewSettlement
	FileHash []byte // nil without a file
}

// readSettlementOrder takes JSON, or a form whose file it streams to the spool.
func readSettlementOrder(c echo.Context, spool *settlement.Spool) (order settlementOrder, err error) {
	request := c.Request()
	if request.ContentLength > statement.MaxSize+bodyBytesMax {
		return order, errs.New(errs.TooLarge, "a statement may have at most %d MiB", statement.MaxSize>>20)
	}
	form, err := request.MultipartReader()
	if err != nil {
		order.NewSettlement, err = decode[api.NewSettlement](c)
		return order, err
	}
	for seen := map[string]bool{}; ; {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a form that was cut short
			return order, nil
		}
		if err == nil && seen[part.FormName()] {
			return order, errs.Invalid("%s is given twice", part.FormName())
		}
		if err == nil {
			seen[part.FormName()], err = true, order.read(part, spool)
		}
		if _, diskFailed := errors.AsType[*fs.PathError](err); diskFailed || errs.Definite(err) {
			return order, err
		} else if err != nil {
			return order, errs.Invalid("the form is damaged, or was cut short").Because(err)
		}
	}
}

func (o *settlementOrder) read(part *multipart.Part, spool *settlement.Spool) error {
	if part.FormName() == "file" {
		hash := sha256.New()
		_, err := io.Copy(io.MultiWriter(spool, hash), part)
		o.FileHash = hash.Sum(nil)
		return err
	}
	field, known := map[string]*string{"gateway": &o.Gateway, "date": &o.Date}[part.FormName()]
	if !known {
		return errs.Invalid("unknown field %.40q", part.FormName())
	}
	value, err := io.ReadAll(http.MaxBytesReader(nil, part, 256))
	*field = string(value)
	return err
}
