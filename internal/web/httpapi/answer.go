package httpapi

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/render"
	"orderd/internal/shop"
	"orderd/internal/web"
)

const (
	headerReplayed = "Idempotent-Replayed"
	headerETag     = "ETag"
)

// respond sends the result of a write.
func (s *Server) respond(c echo.Context, answer shop.Answer, err error) error {
	if err != nil {
		return err
	}
	header := c.Response().Header()
	if answer.ETag != "" {
		header.Set(headerETag, answer.ETag)
	}
	if answer.Replayed {
		header.Set(headerReplayed, "true")
	}
	web.ReportLayer(c, s.Metrics, answer.Layer)
	return c.JSONBlob(answer.Status, visibleTo(callerOf(c), answer.Body))
}

func show[View any](c echo.Context, view View) error {
	return c.JSONBlob(http.StatusOK, visibleTo(callerOf(c), render.JSON(view)))
}

func showVersion[View any](c echo.Context, view View, version int64) error {
	c.Response().Header().Set(headerETag, shop.ETag(version))
	return show(c, view)
}

func showList[Row, View any](c echo.Context, view func(Row) View, list db.List[Row], err error) error {
	if err != nil {
		return err
	}
	views := make([]jsontext.Value, len(list.Rows))
	for i, row := range list.Rows {
		views[i] = visibleTo(callerOf(c), render.JSON(view(row)))
	}
	return show(c, struct {
		Data       []jsontext.Value `json:"data"`
		NextCursor *string          `json:"next_cursor"`
	}{views, api.OrNull(list.Next)})
}
