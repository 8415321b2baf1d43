package wechat

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
)

// Statements are due at 10:00 the next day. Until then "there is none" proves nothing.
const statementDue = 10 * time.Hour

type billAnswer struct {
	URL  string `json:"download_url"`
	SHA1 string `json:"hash_value"`
}

// FetchStatement copies the day's trade bill. The download is not signed, so it is checked against
// the hash in the signed answer; after an error, what w received is not the bill.
func (g *Gateway) FetchStatement(ctx context.Context, day time.Time, w io.Writer) error {
	sinceEnd := time.Since(day.AddDate(0, 0, 1))
	if sinceEnd < 0 {
		return gateway.ErrStatementNotReady
	}
	bill, err := get[billAnswer](ctx, g, "/v3/bill/tradebill?bill_date="+day.Format(time.DateOnly)+"&bill_type=ALL")
	absent := answered(err, "NO_STATEMENT_EXIST")
	switch {
	case answered(err, "STATEMENT_CREATING"), absent && sinceEnd < statementDue:
		return gateway.ErrStatementNotReady
	case absent:
		return gateway.ErrNoActivity
	case err != nil:
		return err
	}
	request, err := g.signedRequest(ctx, http.MethodGet, bill.URL, nil)
	if err != nil {
		return fmt.Errorf("wechat: download the statement: %w", err)
	}
	hash := sha1.New()
	if err := wire.Download(g.client, request, io.MultiWriter(w, hash)); err != nil {
		return fmt.Errorf("wechat: download the statement: %w", err)
	}
	if !strings.EqualFold(hex.EncodeToString(hash.Sum(nil)), bill.SHA1) {
		return errors.New("wechat: the downloaded statement does not have the hash that was announced")
	}
	return nil
}
