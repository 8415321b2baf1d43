package api

import (
	"context"
	"iter"
	"net/http"
)

// page is the shape of every list but the event feed.
type page[Item any] = struct {
	Data       []Item  `json:"data"`
	NextCursor *string `json:"next_cursor"`
}

// All yields every item of a list, and fetches each page when it is needed. An error is the last thing it yields.
//
//	for order, err := range api.All(ctx, orderd.ListOrdersWithResponse, &api.ListOrdersParams{CustomerID: new("c-7")}) {
func All[Item, Params any, List ~page[Item], Answer okAnswer[List]](
	ctx context.Context,
	list func(context.Context, *Params, ...RequestEditorFn) (Answer, error),
	params *Params,
) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		var editors []RequestEditorFn
		for {
			fetched, err := OK[List](list(ctx, params, editors...))
			if err != nil {
				var none Item
				yield(none, err)
				return
			}
			current := page[Item](fetched)
			for _, item := range current.Data {
				if !yield(item, nil) {
					return
				}
			}
			if current.NextCursor == nil {
				return
			}
			editors = []RequestEditorFn{withCursor(*current.NextCursor)}
		}
	}
}

// AllOf is All for a list that belongs to one thing, such as the notes of an order.
func AllOf[Item, Params any, List ~page[Item], Answer okAnswer[List]](
	ctx context.Context,
	list func(context.Context, string, *Params, ...RequestEditorFn) (Answer, error),
	owner string,
	params *Params,
) iter.Seq2[Item, error] {
	listOfOwner := func(ctx context.Context, params *Params, editors ...RequestEditorFn) (Answer, error) {
		return list(ctx, owner, params, editors...)
	}
	return All[Item, Params, List](ctx, listOfOwner, params)
}

// Feed yields the event feed page by page, until it has caught up. Store a page's NextCursor
// once its events are handled, and start from that cursor the next time. If a restore has lost
// that cursor, the error has ProblemCodeCursorLost and a ResumeCursor.
func Feed(ctx context.Context, client ClientWithResponsesInterface, params ListEventsParams) iter.Seq2[EventList, error] {
	return func(yield func(EventList, error) bool) {
		next := params
		for {
			events, err := OK(client.ListEventsWithResponse(ctx, &next))
			if err != nil {
				yield(EventList{}, err)
				return
			}
			if len(events.Data) == 0 {
				return
			}
			if !yield(events, nil) {
				return
			}
			next.Cursor = events.NextCursor
		}
	}
}

func withCursor(cursor string) RequestEditorFn {
	return func(_ context.Context, request *http.Request) error {
		query := request.URL.Query()
		query.Set("cursor", cursor)
		request.URL.RawQuery = query.Encode()
		return nil
	}
}
