package github

import "context"

// RunningJobs returns the repository's jobs that are on a runner now, except
// one run's. A run that has one may itself be listed as queued or waiting.
func (c *Client) RunningJobs(ctx context.Context, exceptRun int64) ([]Job, error) {
	// A run can change its status between two listings, so each is made twice.
	statuses := []string{"queued", "waiting", "in_progress", "queued", "waiting", "in_progress"}
	var running []Job
	seen := map[int64]bool{exceptRun: true}
	for _, status := range statuses {
		runs, err := c.runs(ctx, "status="+status)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			if seen[run.ID] {
				continue
			}
			seen[run.ID] = true
			jobs, err := c.RunJobs(ctx, run.ID, run.Attempt)
			if err != nil {
				return nil, err
			}
			for _, job := range jobs {
				if job.Status == "in_progress" {
					running = append(running, job)
				}
			}
		}
	}
	return running, nil
}
