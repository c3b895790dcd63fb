package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/pkg/record"
)

// A status has room for one seal. A job with several plans stores their list as
// a deployment, and its status holds the list's digest. Deleting the list
// therefore blocks the plans, and cannot erase their start.

const listTask = "tfseal:seals"

type sealList struct {
	// Seals holds the first 32 digits of each, sorted.
	Seals []string `json:"seals"`
}

func (l sealList) digest() string { return record.Digest([]byte(strings.Join(l.Seals, " ")))[:32] }

func (u *Uses) storeList(ctx context.Context, seals []string) (string, error) {
	var list sealList
	for _, seal := range slices.Sorted(slices.Values(seals)) {
		list.Seals = append(list.Seals, fmt.Sprintf("%.32s", seal))
	}
	if u.lists[list.digest()] != nil {
		return list.digest(), nil
	}
	data, err := json.Marshal(list)
	if err != nil {
		return "", err
	}
	_, err = u.api.CreateDeployment(ctx, github.Deployment{
		Ref: u.sha, Task: listTask, Environment: Environment, Description: "The plans of one tfseal job. Do not delete it.", Payload: data,
	})
	if err != nil {
		return "", fmt.Errorf("store the list of this job's plans: %w", err)
	}
	u.lists[list.digest()] = list.Seals
	return list.digest(), nil
}

// fetchLists finds the list of every status that names one.
func (u *Uses) fetchLists(ctx context.Context) error {
	unknown := func(s use) bool { return s.isList && u.lists[s.subject] == nil }
	if !slices.ContainsFunc(u.seen, unknown) {
		return nil
	}
	_, err := u.api.DeploymentsUntil(ctx, listTask, func(d github.Deployment) bool {
		var list sealList
		if json.Unmarshal(d.Payload, &list) == nil {
			u.lists[list.digest()] = list.Seals
		}
		return !slices.ContainsFunc(u.seen, unknown)
	})
	if i := slices.IndexFunc(u.seen, unknown); err == nil && i >= 0 {
		return fmt.Errorf("the deployment that lists the plans %s by %s was deleted, so only a new run can apply", u.seen[i].word, u.seen[i].url)
	}
	return err
}
