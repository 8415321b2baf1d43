package httpapi

import (
	"io"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement"
	"orderd/internal/settlement/statement"
	"orderd/internal/web"
)

func (s *Server) ListSettlements(c echo.Context, params api.ListSettlementsParams) error {
	if err := checkEnum("status", params.Status); err != nil {
		return err
	}
	like := settlement.Day{Gateway: api.OrZero(params.Gateway), Status: settlement.Status(params.Status)}
	list, err := settlement.List(ctxOf(c), s.Shop.DB, like, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, settlement.Day.View, list, err)
}

func (s *Server) GetSettlement(c echo.Context, gateway, date string, params api.GetSettlementParams) error {
	report, err := settlement.Get(ctxOf(c), s.Shop.DB, gateway, date, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	if err != nil {
		return err
	}
	return show(c, report.View())
}

// settlementRun is all that makes two requests for a run the same.
type settlementRun struct {
	api.NewSettlement
	FileHash []byte // It is nil without a file.
}

func (s *Server) RunSettlement(c echo.Context, _ api.RunSettlementParams) error {
	ctx, cancel := web.LongContext(c, settlement.RunTimeout)
	defer cancel()
	spool, err := settlement.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	run, file, err := readSettlementRun(c, spool)
	if err != nil {
		return err
	}
	request, err := identify(c, "settlement.run", keyOptional, run)
	if err != nil {
		return err
	}
	answer, err := s.Shop.RunSettlement(ctx, request, settlement.Request{Gateway: run.Gateway, Date: run.Date, File: file})
	return s.respond(c, answer, err)
}

// readSettlementRun takes JSON, or a form whose file it streams to the spool.
func readSettlementRun(c echo.Context, spool *settlement.Spool) (run settlementRun, file *io.SectionReader, err error) {
	if c.Request().ContentLength > statement.MaxSize+bodyBytesMax {
		return run, nil, errs.New(errs.TooLarge, "a statement may have at most %d MiB", statement.MaxSize>>20)
	}
	form, notAForm := c.Request().MultipartReader()
	if notAForm != nil {
		run.NewSettlement, err = decode[api.NewSettlement](c)
		return run, nil, err
	}
	upload, err := web.ReadUpload(form, spool, "gateway", "date")
	run.Gateway = upload.Fields.Get("gateway")
	run.Date = upload.Fields.Get("date")
	run.FileHash = upload.FileHash
	return run, upload.File, err
}
