package wechat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"orderd/internal/gateway"
	"orderd/internal/money"
)

// transaction is an attempt as queries and callbacks show it.
type transaction struct {
	AppID         string `json:"appid"`
	MerchantID    string `json:"mchid"`
	OutTradeNo    string `json:"out_trade_no"`
	TransactionID string `json:"transaction_id"`
	State         string `json:"trade_state"`
	SuccessTime   string `json:"success_time"`
	Amount        amount `json:"amount"`
}

func (g *Gateway) owns(t transaction) bool {
	return t.MerchantID == g.merchantID && slices.Contains(g.appIDs, t.AppID)
}

func (t transaction) report() (gateway.AttemptReport, error) {
	switch t.State {
	case "SUCCESS", "REFUND": // REFUND means that it was paid, and some of it is being returned.
		code, err := money.Currency(cmp.Or(t.Amount.Currency, currency))
		if err != nil {
			return gateway.AttemptReport{}, errors.New("the paid transaction has an unknown currency")
		}
		if t.TransactionID == "" || !isAmount(t.Amount.Total) {
			return gateway.AttemptReport{}, errors.New("the paid transaction lacks its id or amount")
		}
		return gateway.AttemptReport{
			State:    gateway.RemotePaid,
			PayNo:    t.TransactionID,
			Amount:   t.Amount.Total,
			Currency: code,
			PaidAt:   parseTime(t.SuccessTime),
		}, nil
	case "CLOSED", "REVOKED":
		return gateway.AttemptReport{State: gateway.RemoteClosed}, nil
	default:
		return gateway.AttemptReport{State: gateway.RemotePending}, nil
	}
}

func isAmount(fen int64) bool { return fen > 0 && money.InRange(fen) }

func transactionPath(a gateway.AttemptRequest) string {
	return "/v3/pay/transactions/out-trade-no/" + url.PathEscape(a.AttemptNo)
}

// Query implements gateway.Gateway.
func (g *Gateway) Query(ctx context.Context, a gateway.AttemptRequest) (gateway.AttemptReport, error) {
	t, err := get[transaction](ctx, g, transactionPath(a)+"?mchid="+url.QueryEscape(g.merchantID))
	switch {
	case answered(err, "ORDER_NOT_EXIST", "ORDERNOTEXIST"):
		return gateway.AttemptReport{State: gateway.RemoteUnknown}, nil
	case err != nil:
		return gateway.AttemptReport{}, err
	case t.OutTradeNo != a.AttemptNo || t.MerchantID != g.merchantID:
		return gateway.AttemptReport{}, errors.New("wechat: the answer is about another transaction")
	}
	report, err := t.report()
	if err != nil {
		return report, fmt.Errorf("wechat: %w", err)
	}
	return report, nil
}

// Close implements gateway.Gateway.
func (g *Gateway) Close(ctx context.Context, a gateway.AttemptRequest) (gateway.AttemptReport, error) {
	_, err := post[struct{}](ctx, g, transactionPath(a)+"/close", map[string]string{"mchid": g.merchantID})
	if err != nil {
		return gateway.AttemptReport{}, err
	}
	return gateway.AttemptReport{State: gateway.RemoteClosed}, nil
}
