package action

import (
	"context"
	"strconv"
)

// discover decides what the run does, and hands that on as an order.
func discover(ctx context.Context, j *job) (err error) {
	if j.in.Unlock != "" {
		return offerUnlock(ctx, j)
	}
	var o *order
	if j.commanded() {
		o, err = orderForCommand(ctx, j)
	} else {
		o, err = prepare(ctx, j, false)
	}
	if err != nil {
		return err
	}
	if o == nil {
		return j.outputs("order", "", "matrix", "[]", "changes", "false")
	}
	digest, err := putOrder(ctx, j, o)
	if err != nil && o.Code == "" {
		return giveUp(ctx, j, o, nil, err)
	}
	if err != nil {
		return err
	}
	for _, t := range o.tasks() {
		if t.Probe {
			j.runner.Print("To check for resources: " + t.root().String())
		} else {
			j.runner.Print("To plan: " + t.root().String())
		}
	}
	matrix, err := planMatrix(o)
	if err != nil {
		return err
	}
	return j.outputs("order", digest, "matrix", matrix, "changes", strconv.FormatBool(len(o.Batches) > 0))
}
