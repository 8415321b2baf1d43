package api

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// answer is what every generated …WithResponse method returns.
type answer interface {
	StatusCode() int
	GetBody() []byte
}

type okAnswer[Model any] interface {
	answer
	GetJSON200() *Model
}

type createdAnswer[Model any] interface {
	answer
	GetJSON201() *Model
}

// OK returns the model in the answer to a call whose success is 200:
//
//	order, err := api.OK(orderd.GetOrderWithResponse(ctx, "A-1001"))
func OK[Model any](response okAnswer[Model], err error) (Model, error) {
	return modelIn[Model](response, err)
}

// Created returns what a call made, whether it did so now (201) or before (200):
//
//	order, err := api.Created(orderd.CreateOrderWithResponse(ctx, nil, newOrder))
func Created[Model any](response createdAnswer[Model], err error) (Model, error) {
	return modelIn[Model](response, err)
}

func modelIn[Model any](response answer, err error) (Model, error) {
	var model Model
	if err != nil {
		return model, err
	}
	// A client that Connect did not make returns a refusal as an answer.
	if response.StatusCode() >= http.StatusMultipleChoices {
		return model, errorOf(response.StatusCode(), nil, response.GetBody())
	}
	if err := json.Unmarshal(response.GetBody(), &model); err != nil {
		return model, fmt.Errorf("orderd: read the answer: %w", err)
	}
	return model, nil
}
