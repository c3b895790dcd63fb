//go:build upgrade && unix

// Package upgrade starts rollouts with the first release, built from its commit,
// and ends them with this source.
package upgrade

import (
	"fmt"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

const firstRelease = "96e3606"

func TestUpgradeInMidRollout(t *testing.T) {
	release := runtest.BuildRelease(t, firstRelease)
	for name, play := range map[string]func(*team){
		"production waits":                      productionWaits,
		"a dependent root was refused":          dependentWasRefused,
		"production was rejected":               productionWasRejected,
		"the old run applies after the upgrade": oldRunAppliesLate,
		"a plan waits for its command":          planWaitsForItsCommand,
		"such a plan is reviewed otherwise":     planIsReviewedOtherwise,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play(newTeam(t, release))
		})
	}
}

func link(pull int) string { return fmt.Sprintf("[pull request %d]", pull) }

func productionWaits(m *team) {
	early, old := m.land(m.before, app("2"))
	m.approve(old)
	m.wantApps("2 on 1", "1 on 1")

	pull, run := m.land(m.after, testrig.Files{"README.md": "The tag has moved."})
	m.has(m.comment(pull), link(early))
	m.approveAll(run)
	m.wantApps("2 on 1", "2 on 1")
	m.has(m.comment(early), "Every root has this change.")
	if m.approve(old).Result != runtest.Failure {
		m.t.Errorf("the old run's plan was not refused:\n%s", old)
	}
}

func dependentWasRefused(m *team) {
	early, old := m.land(m.before, network("2"), app("2"))
	if code := m.approve(old).Step("apply").Code; code != 57 {
		m.t.Fatalf("the app's apply exited %d:\n%s", code, old)
	}
	pull, run := m.upgrade()
	m.has(m.comment(pull), link(early))
	m.approveAll(run)
	m.wantApps("2 on 2", "2 on 2")
	m.has(m.comment(early), "✅ Applied · 3 roots")
}

func productionWasRejected(m *team) {
	early, old := m.land(m.before, app("2"))
	m.must(m.approve(old).Reject("reviewer", "production", "not before the freeze ends"))
	old.Play()

	pull, _ := m.upgrade()
	m.has(m.comment(pull), "**also apply** "+link(early))
	m.wantApps("2 on 1", "1 on 1")
}

func oldRunAppliesLate(m *team) {
	_, old := m.land(m.before, network("2"))
	_, run := m.upgrade()
	m.approve(m.approve(old))
	for run.Waiting() != "" {
		m.approve(run)
	}
	for _, followUp := range m.FollowUps(m.after) {
		m.approveAll(followUp)
	}
	m.wantApps("1 on 2", "1 on 2")
}

func planWaitsForItsCommand(m *team) {
	m.approveByCommand()
	pull, _ := m.land(m.before, testrig.Files{"app/label.tf": `output "label" { value = "blue" }`})
	for _, command := range m.commands(pull) {
		m.approveAll(m.give(pull, command))
	}
	m.has(testrig.Read(m.t, m.States, "app-production.tfstate"), `"blue"`)
	m.has(m.comment(pull), "✅ Applied")
}

// The review of a plan with unknown values is no longer the same.
func planIsReviewedOtherwise(m *team) {
	m.approveByCommand()
	early, _ := m.land(m.before, app("2"))
	refused := m.give(early, m.commands(early)[0])
	m.has(refused.Step("apply").Log, "another version of tfseal reviewed it")

	pull, _ := m.upgrade()
	m.has(m.comment(pull), link(early))
	for _, command := range m.commands(pull) {
		m.approveAll(m.give(pull, command))
	}
	m.wantApps("2 on 1", "2 on 1")
}
