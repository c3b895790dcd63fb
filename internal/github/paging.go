package github

import (
	"context"
	"errors"
	"fmt"
	"strings"

	gh "github.com/google/go-github/v62/github"
)

const (
	pageSize  = 100
	pageLimit = 2000 // ends a chain of Link headers that never would
)

// listing describes a paged route.
type listing[W, T any] struct {
	op      operation
	page    func(*gh.Client, gh.ListOptions) ([]W, *gh.Response, error)
	convert func(W) (T, bool)
	id      func(T) int64 // drops entries that a concurrent write pushed onto the next page; optional
}

// until returns the entries up to and including the first that stop accepts. A nil stop accepts none.
func (l listing[W, T]) until(ctx context.Context, c *Client, stop func(T) bool) ([]T, error) {
	var all []T
	seen := map[int64]bool{}
	for page := 1; page != 0; {
		entries, next, err := l.fetch(ctx, c, page)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if l.id != nil {
				if seen[l.id(entry)] {
					continue
				}
				seen[l.id(entry)] = true
			}
			all = append(all, entry)
			if stop != nil && stop(entry) {
				return all, nil
			}
		}
		if next != 0 && (next != page+1 || next > pageLimit) {
			return nil, fmt.Errorf("%s: page %d leads to page %d, so the list cannot be read whole", l.op.what, page, next)
		}
		page = next
	}
	return all, nil
}

// first returns at most maxPages full pages' worth of entries, however GitHub sizes its pages.
func (l listing[W, T]) first(ctx context.Context, c *Client, maxPages int) ([]T, error) {
	left := max(maxPages, 1) * pageSize
	return l.until(ctx, c, func(T) bool {
		left--
		return left == 0
	})
}

func (l listing[W, T]) fetch(ctx context.Context, c *Client, page int) (entries []T, next int, err error) {
	err = c.call(ctx, l.op, func(api *gh.Client) error {
		wire, reply, err := l.page(api, gh.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return err
		}
		if wire == nil {
			return errIncomplete
		}
		if reply.NextPage == 0 && strings.Contains(reply.Header.Get("Link"), `rel="next"`) {
			return errors.New("the next page has no number, so the list cannot be read whole")
		}
		entries, next = make([]T, len(wire)), reply.NextPage
		for i, w := range wire {
			entries[i], err = complete(l.convert(w))
			if err != nil {
				return err
			}
		}
		return nil
	})
	return entries, next, err
}

// findLast returns the last entry that matches.
func findLast[T any](entries []T, err error, matches func(T) bool) (found T, ok bool, _ error) {
	for _, entry := range entries {
		if matches(entry) {
			found, ok = entry, true
		}
	}
	return found, ok, err
}
