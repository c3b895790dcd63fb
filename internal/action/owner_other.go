//go:build !unix

package action

// giveBack has nothing to do where no container runs as root.
func (j *job) giveBack() {}
