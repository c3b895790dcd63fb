package action

import (
	"context"
	"sync"

	"github.com/tfseal/tfseal/internal/flow"
)

// sideBySide calls do for each of a job's n roots, several at a time. A root
// starts once the earlier ones that it follows have finished.
func sideBySide(ctx context.Context, sys *flow.System, c *flow.Checkout, n int, follows func(i, earlier int) bool, do func(i int)) error {
	if n > 1 && c != nil {
		done, err := sys.Share(ctx, c)
		if err != nil {
			return err
		}
		defer done()
	}
	if n == 1 || sys.Workers < 2 {
		for i := range n {
			do(i)
		}
		return nil
	}
	workers, finished := make(chan struct{}, sys.Workers), make([]chan struct{}, n)
	var all sync.WaitGroup
	for i := range n {
		finished[i] = make(chan struct{})
		all.Go(func() {
			defer close(finished[i])
			for earlier := range i {
				if follows(i, earlier) {
					<-finished[earlier]
				}
			}
			workers <- struct{}{}
			defer func() { <-workers }()
			do(i)
		})
	}
	all.Wait()
	return nil
}

func independent(_, _ int) bool { return false }
