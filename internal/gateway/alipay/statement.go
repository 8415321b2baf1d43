package alipay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
)

// Alipay says "no such bill" both of one that is late and of a day without trades. Bills come by
// the next morning, so one that is still absent billWaitMax after its day means an empty day.
const billWaitMax = 72 * time.Hour

type billAnswer struct {
	URL      string `json:"bill_download_url"`
	FileCode string `json:"bill_file_code"`
}

// FetchStatement copies the day's ZIP file.
func (g *Gateway) FetchStatement(ctx context.Context, day time.Time, w io.Writer) error {
	sinceEnd := time.Since(day.AddDate(0, 0, 1))
	if sinceEnd < 0 {
		return gateway.ErrStatementNotReady
	}
	bill, err := call[billAnswer](ctx, g, request{
		method: "alipay.data.dataservice.bill.downloadurl.query",
		// The file is not signed, and without Secure its link is plain HTTP.
		content: content{BillType: "trade", BillDate: day.Format(time.DateOnly), Secure: "true"},
	})
	absent := answered(err, "isp.bill_not_exist", "BILL_NOT_EXIST")
	switch {
	case absent && sinceEnd < billWaitMax:
		return gateway.ErrStatementNotReady
	case absent, answered(err, "NO_BILL_DATA", "BILL_DATE_BEFORE_REGISTRATION"):
		return gateway.ErrNoActivity
	case err != nil:
		return err
	case bill.URL == "" && bill.FileCode == "EMPTY_DATA_WITH_BILL_FILE":
		return gateway.ErrNoActivity
	case bill.URL == "":
		return errors.New("alipay: the statement has no address")
	}
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, bill.URL, nil)
	if err != nil {
		return errors.New("alipay: the statement has no usable address")
	}
	if err := wire.Download(g.client, get, w); err != nil {
		return fmt.Errorf("alipay: download the statement: %w", err)
	}
	return nil
}
